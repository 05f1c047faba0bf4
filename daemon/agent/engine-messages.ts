// What passes between the daemon and the thread in which the engine runs.
import type { NodeDrift } from "../../apis/drift.ts";
import type { Plea } from "../../apis/pleas.ts";
import type { ProblemData } from "../../apis/problem.ts";
import type { NodeReport, Progress } from "../../apis/report.ts";
import type { Mend, Past, Sighting } from "../../engine/beacons/findings.ts";
import type { Findings } from "../../engine/check.ts";
import type { Verdict } from "../../engine/delegation/messages.ts";
import type { Rendering } from "../../engine/descriptions.ts";
import type { Orders } from "../../engine/drift/keeper.ts";
import type { DriftQuery } from "../../engine/drift/listing.ts";
import type { Forgetting } from "../../engine/ownership/forgetting.ts";
import type { News } from "../../engine/drift/news.ts";
import type { DepartureJob, JobResult, Observation } from "../../engine/job.ts";
import type { Judgement } from "../../engine/sifting.ts";
import type { RoleFile } from "../../apis/variables/book-layers.ts";
import type { Visit } from "../delegation/reception.ts";
import type { PinnedBook } from "../runs/pins.ts";
import type { SharedInput } from "../runs/shared-inputs.ts";
import type { Body } from "../state/records.ts";

export interface ThreadSettings {
  node: string;
  stateFolder: string;
  /** Holds pinned TaskBooks and their files, each named by its digest. */
  contentFolder: string;
}

export interface CheckRequest {
  objects: { kind: string; name: string; body: Body }[];
  contents: Map<string, Uint8Array>;
}

export interface RoleValuesRequest {
  book: PinnedBook;
  contents: Map<string, Uint8Array>;
}

/** Which of these Events a Trigger matches, and in which groups. */
export interface JudgeRequest {
  trigger: Body;
  events: string[];
}

/** The body of a Trigger's webhook. */
export interface WordRequest {
  trigger: Body;
  event: string;
}

export interface DescribeRequest {
  subjects: { texts: string[]; variables: string }[];
}

export interface RunRequest {
  run: string;
  journalKey: string;
  isPlan: boolean;
  /** The digest of the pinned TaskBook. */
  taskBook: string;
  /** The JSON text of the node's AssignedInputs, but for the fields that are in `shared`. */
  inputs: string;
  shared: SharedInput[];
  stepTimeoutMs: number;
  isTriggered?: boolean;
  /** Whether it is to give way while it waits for a command. */
  isBackground?: boolean;
}

/** Works out variables, and runs no step. */
export interface InquiryRequest {
  run: string;
  /** A plan keeps nothing that it computes. */
  isPlan: boolean;
  /** Without its steps and files. */
  book: PinnedBook;
  inputs: string;
  names: string[];
  /** Whether the Secrets have to be fetched for it, since its `inputs` never hold them. */
  needsSecrets?: boolean;
}

/** One look by a Beacon. */
export interface ProbeRequest extends Past {
  beacon: PinnedBook;
  inputs: string;
  timeoutMs: number;
}

/** The paths to wait on for each Beacon, by its uuid. */
export type Posts = [uuid: string, paths: string[]][];

export type LookoutMessage = { stirred: string } | { trouble: string };

/** Its `successors` are JSON text. */
export type DepartureRequest = Omit<DepartureJob, "successors"> & { successors: string[] };

/** A TaskBook of the daemon's own making, which no cluster has a say in. */
export interface ProvisionRequest {
  name: string;
  /** JSON text. Without one, all that the TaskBook has made is taken down. */
  spec?: string;
  stepTimeoutMs: number;
}

export interface Answers {
  check: Findings;
  /** The values are JSON text. */
  roleValues: (Omit<RoleFile, "values"> & { text: string; source: Body["source"] })[];
  judge: Judgement[];
  /** JSON text. */
  word: string;
  describe: Rendering[][];
  /** With `inquiry` if the values that it computed are to be watched. */
  run: JobResult & { inquiry?: InquiryRequest };
  interrupted: JobResult | undefined;
  serve: Verdict;
  depart: NodeReport;
  provision: NodeReport;
  drift: NodeDrift;
  forget: NodeDrift;
  keep: undefined;
  probe: Sighting;
  lookOut: undefined;
  inquiry: {
    /** For each name. A value is JSON text. */
    outcomes: ({ value: string } | { problem: ProblemData })[];
    observations: Observation[];
  };
  /** The JSON text of a map, which is empty if there is no such fact. */
  fact: string;
}

export type Request =
  | ({ kind: "check" } & CheckRequest)
  | ({ kind: "roleValues" } & RoleValuesRequest)
  | ({ kind: "judge" } & JudgeRequest)
  | ({ kind: "word" } & WordRequest)
  | ({ kind: "describe" } & DescribeRequest)
  | ({ kind: "run" } & RunRequest)
  | { kind: "interrupted"; journalKey: string }
  | ({ kind: "inquiry" } & InquiryRequest)
  | ({ kind: "serve" } & Visit)
  | { kind: "fact"; name: string }
  | ({ kind: "depart" } & DepartureRequest)
  | ({ kind: "provision" } & ProvisionRequest)
  | ({ kind: "drift" } & DriftQuery)
  | ({ kind: "forget" } & Forgetting)
  | ({ kind: "probe" } & ProbeRequest)
  /** Lasts until it is aborted. */
  | { kind: "lookOut"; posts: Posts }
  /** Repairs drift until it is aborted. */
  | { kind: "keep" };

export interface OrdersMessage {
  kind: "orders";
  number: number;
  orders: Orders;
}

export type KeeperMessage =
  /** It does nothing until it has had its first orders. */
  | { about: "listening" }
  | { about: "obeyed"; number: number; departures: string[] }
  | { about: "news"; news: News }
  | { about: "pause"; resource: string; until: number }
  | { about: "trouble"; problem: ProblemData };

/** What the thread asks of the daemon, or has it ask of the cluster. */
export type Errand =
  | { about: "facts"; node: string; name: string | undefined }
  | { about: "mend"; paths: string[] }
  | { about: "comeBack" }
  | { about: "plea"; plea: Plea; taskBook: string | undefined };

export interface ReplyMessage {
  kind: "reply";
  id: number;
  reply: { value: unknown } | { problem: ProblemData };
}

/** `abort` ends the work, and `suspend` has a run leave off where it can be resumed. */
export type ToThread =
  | (Request & { commandNote?: string })
  | ReplyMessage
  | OrdersMessage
  | { kind: "abort" }
  | { kind: "suspend" };

export type FromThread =
  | { kind: "answer"; answer: Answers[keyof Answers] }
  | { kind: "problem"; problem: ProblemData }
  | { kind: "progress"; progress: Progress }
  | { kind: "process"; pid: number; isRunning: boolean }
  | { kind: "call"; id: number; errand: Errand }
  | ({ kind: "keeper" } & KeeperMessage)
  | { kind: "lookout"; message: LookoutMessage }
  | { kind: "mended"; mends: Mend[] }
  | { kind: "giveWay" }
  | { kind: "heartbeat" };
