// What a node remembers of a TaskBook. All of it is stored, so a change needs a new journal FORMAT.
import type { Policies } from "../../apis/kinds/task-book.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import type { Read } from "../job.ts";
import type { Surroundings } from "../module/host.ts";
import type { ModuleSource, ShippedFile } from "../module/module.ts";
import type { Change, Claim } from "../module/resource.ts";

/** Finds a module again without its TaskBook. */
export interface ModuleName {
  module: string;
  source?: ModuleSource;
}

/** Where a claim comes from. */
export interface Origin {
  /** The step's label. */
  step: string;
  /** Empty for a step that owns nothing. */
  trail: string;
  /** How many steps that may look at the host's files came before it. */
  stretch: number;
  /** The ids of the debts that a change makes. */
  notified: readonly string[];
}

/**
 * - `held`: it is kept true.
 * - `idle`: its step is still there but did not run, so it is neither repaired nor pruned.
 * - `orphan`: nothing claims it any more.
 */
export type Standing = "held" | "idle" | "orphan";

/** What was there before a claim first changed it, or why that cannot be had back. */
export type Original = { state: unknown; bytes: number } | { obstacle: string };

/** A claim as a TaskBook last made it on this host. */
export interface Stake extends Claim, ModuleName, Origin {
  /** The same from run to run. */
  key: string;
  kind: string;
  standing: Standing;
  /** For an implied claim, the key of the one that it lasts as. */
  lastsWith?: string;
  /** Whether pruning has passed it over once, because another TaskBook was to take it over. */
  wasSpared?: boolean;
  /** Undefined if it has never had to change anything. */
  original?: Original;
}

/** All on one resource, in the order in which they fold. */
export type Stakes = [Stake, ...Stake[]];

/** One change to one resource. */
export interface Move {
  stakes: Stakes;
  change: Change;
  /** The claims of later steps that have been folded in. */
  awaited?: Stake[];
  /** Set if it takes those claims back: to a state that once was, or to one that was worked out. */
  undoing?: "exactly" | "merged";
  /** Why it cannot be taken back. */
  obstacle?: string;
}

/** One step of a handler, rendered. */
export interface Deed extends ModuleName {
  label: string;
  spec: Record<string, unknown>;
  /** What its module may ask of the TaskBook's files, by the path that it asks for. */
  files: Map<string, { content?: Buffer; text?: string; tree?: ShippedFile[] }>;
  surroundings?: Surroundings;
  timeoutMs: number;
  ignoresErrors: boolean;
  /** The fields that judge its result, as written, and the variables that they name. */
  verdict: { fields: ValueMap; variables: ValueMap };
  notified: readonly string[];
}

/** A handler or a group's `validate`, ready to run without its TaskBook. */
export interface Reaction {
  id: string;
  name: string;
  /** The ids of the debts that it answers to, its own among them. */
  hears: string[];
  deeds: Deed[];
  /** Why only a run of the TaskBook can do it. */
  obstacle?: string;
}

/** A TaskBook together with the variables that it read. */
export interface Revision {
  digest: string;
  reads: Read[];
}

export type Hold = Revision & { run: string };

export interface BookRecord {
  /** As `namespace/name`. */
  taskBook: string;
  drift: Policies["drift"];
  prune: Policies["prune"];
  stepTimeoutMs: number;
  stakes: Stake[];
  /** In the order in which they run. */
  reactions: Reaction[];
  /** The journal's key of the last run that changed a resource. */
  changedBy?: string;
  /** The TaskBooks that it comes after. */
  after?: readonly string[];
  /** Among those that come after one another, the one that ran last has the highest. */
  turn?: number;
  /** Whether that run was cut off, and so may have been resumed and changed more. */
  isRecovered?: boolean;
  /** Whether the TaskBook has left this host, and its claims have been seen to. */
  hasLeft?: boolean;
  /** The last few revisions that were reverted, each with the run that had applied it. */
  heldOff?: Hold[];
}

export function blankRecord(taskBook: string, stepTimeoutMs: number): BookRecord {
  return { taskBook, drift: "ignore", prune: "none", stepTimeoutMs, stakes: [], reactions: [] };
}

export function bookIdOf({ namespace, name }: { namespace: string; name: string }): string {
  return `${namespace}/${name}`;
}

export function resourceOf({ kind, id }: Pick<Stake, "kind" | "id">): string {
  return `${kind}\0${id}`;
}

export function isRemoval({ wish }: Claim): boolean {
  return wish === null;
}

/** An implied removal is of what a run happened to find, and says nothing of what comes later. */
export function standingOfMade(claim: Claim): Standing {
  return claim.isOneOff || (claim.isImplied && isRemoval(claim)) ? "idle" : "held";
}

export function isHeld({ standing }: Stake): boolean {
  return standing === "held";
}

/** In the order of their first claims. */
export function byResource(stakes: Iterable<Stake>): Map<string, Stakes> {
  const groups = new Map<string, Stakes>();
  for (const stake of stakes) {
    const group = groups.get(resourceOf(stake));
    if (group) group.push(stake);
    else groups.set(resourceOf(stake), [stake]);
  }
  return groups;
}

export function notifiedBy(stakes: readonly Stake[]): string[] {
  return [...new Set(stakes.flatMap(({ notified }) => notified))];
}
