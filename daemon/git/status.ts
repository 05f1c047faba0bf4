// How the outcome of a sync is told: in the Repository's status, and in Events.
import { isExposed, shortCommit } from "../../apis/git-names.ts";
import { Repository, type RepositoryStatus } from "../../apis/kinds/repository.ts";
import { describeReference, referenceTo } from "../../apis/object.ts";
import { formatLocation, type ProblemData } from "../../apis/problem.ts";
import type { EventSpec } from "../objects/events.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn } from "../state/world.ts";

const MOST_LISTED = { problems: 20, warnings: 20, prunes: 50 };
const LONGEST_TEXT = 1000;

export type Failure = "NoCredentials" | "FetchFailed" | "RefNotFound" | "Unsigned" | "Invalid";

export interface Synced {
  reason: "Synced";
  commit: string;
  subject: string | undefined;
  objects: number | undefined;
  counts: { created: number; configured: number; deleted: number; released: number };
  /** How many objects that include from it have new files. */
  renewed: number;
  /** Whether the last good commit is no longer in the ref's history. */
  isRewritten: boolean;
  approvedBy: string | undefined;
  /** Those of other objects' includes. */
  problems: ProblemData[];
  warnings: string[];
}

export type Outcome =
  | Synced
  | { reason: "Suspended"; hold?: ProblemData }
  | { reason: "AwaitingApproval"; commit: string; pruned: ObjectRecord[]; heldBefore: number }
  | { reason: Failure; commit: string | undefined; problems: ProblemData[] };

export function statusAfter(
  repository: ObjectRecord,
  before: RepositoryStatus | undefined,
  outcome: Outcome,
): RepositoryStatus {
  const { url, ref } = specIn(Repository, repository);
  const standing = (isReady: boolean, reason: string, message: string): RepositoryStatus => ({
    observedGeneration: repository.metadata.generation,
    conditions: [{ type: "Ready", status: isReady ? "True" : "False", reason, message }],
    commit: before?.commit,
    ref: before?.ref,
    subject: before?.subject,
    syncedAt: before?.syncedAt,
    objects: before?.objects,
  });

  if (outcome.reason === "Suspended") {
    return standing(false, "Suspended", outcome.hold?.message ?? "it is suspended");
  }
  if (outcome.reason === "AwaitingApproval") {
    const { commit, pruned, heldBefore } = outcome;
    const message = `${shortCommit(commit)} would delete ${pruned.length} of its ${heldBefore} objects`;
    const prunes = pruned
      .slice(0, MOST_LISTED.prunes)
      .map((it) => describeReference(referenceTo(it)));
    return { ...standing(false, outcome.reason, message), heldCommit: commit, prunes };
  }

  const problems = outcome.problems.slice(0, MOST_LISTED.problems).map(shortened);
  const [first] = problems;
  const fault = first && `${first.at ? `${formatLocation(first.at)}: ` : ""}${first.message}`;
  if (outcome.reason !== "Synced") {
    const heldCommit = outcome.commit === before?.commit ? undefined : outcome.commit;
    return { ...standing(false, outcome.reason, fault ?? ""), heldCommit, problems };
  }

  const { commit, subject = before?.subject, objects = before?.objects } = outcome;
  const exposure = isExposed(url) ? ["it is fetched over plain HTTP, which others can alter"] : [];
  const warnings = [...exposure, ...outcome.warnings].slice(0, MOST_LISTED.warnings);
  return {
    ...(fault === undefined
      ? standing(true, "Synced", `${ref} is at ${shortCommit(commit)}`)
      : standing(false, "IncludeFailed", fault)),
    ...{ commit, ref, subject, objects },
    syncedAt: commit === before?.commit ? before.syncedAt : new Date().toISOString(),
    problems: first && problems,
    warnings: warnings.length > 0 ? warnings.map((it) => it.slice(0, LONGEST_TEXT)) : undefined,
  };
}

/** A state is told of once, however many polls find it. */
export function eventsOf(
  { metadata: { name } }: ObjectRecord,
  before: RepositoryStatus | undefined,
  after: RepositoryStatus,
  outcome: Outcome,
): EventSpec[] {
  const [was, is] = [before?.conditions[0], after.conditions[0]];
  const commit = after.heldCommit ?? after.commit;
  const event = (type: string, summary: string, data: object = {}): EventSpec => ({
    type: `git/${type}`,
    summary: `${name}: ${summary}`,
    data: { repository: name, commit, ...data },
  });
  const isTrouble = (reason = "Synced"): boolean => !["Synced", "Suspended"].includes(reason);

  const events: EventSpec[] = [];
  if (outcome.reason === "Synced") {
    const { counts, renewed, approvedBy } = outcome;
    const [now, previous] = [shortCommit(outcome.commit), before?.commit];
    if (outcome.isRewritten) {
      const summary = `${after.ref} was rewritten or rewound, from ${shortCommit(previous ?? "")} to ${now}`;
      events.push(event("rewritten", summary, { previous }));
    }
    const done = Object.entries(counts).flatMap(([what, count]) =>
      count ? `${count} ${what}` : [],
    );
    const isNew =
      outcome.commit !== previous || before?.observedGeneration !== after.observedGeneration;
    if (renewed > 0) done.push(`${renewed} with new includes`);
    const isByHand = !isNew && renewed === 0 && !isTrouble(was?.reason);
    if (outcome.commit !== previous || (done.length > 0 && !isByHand)) {
      const summary = `${now} ${after.subject ?? ""} (${done.join(", ") || "no object changed"})`;
      events.push(event("synced", summary, { previous, ...counts, renewed, approvedBy }));
    } else if (done.length > 0) {
      events.push(
        event("restored", `put back what was changed by hand (${done.join(", ")})`, counts),
      );
    }
  }

  const isNews = is?.reason !== was?.reason || after.heldCommit !== before?.heldCommit;
  if (is && isNews && isTrouble(is.reason)) {
    const type = is.reason === "AwaitingApproval" ? "held" : "failed";
    events.push(event(type, is.message, { reason: is.reason }));
  }
  if (is?.reason === "Synced" && isTrouble(was?.reason))
    events.push(event("recovered", is.message));
  return events;
}

function shortened(problem: ProblemData): ProblemData {
  const { message, remedy } = problem;
  return {
    ...problem,
    message: message.slice(0, LONGEST_TEXT),
    remedy: remedy.slice(0, LONGEST_TEXT),
  };
}
