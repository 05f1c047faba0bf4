// What one look by a Beacon comes to. It is plain data, with no secret in it.
import type { ProblemData } from "../../apis/problem.ts";
import type { Plain } from "../../apis/values/plain.ts";

/** What is at each path under a watched one, which is itself `""`. */
export type Snapshot = Record<string, string>;

/** A write that put something right: what was at a path just before, and just after. */
export interface Mend {
  path: string;
  before: string | undefined;
  after: string | undefined;
}

/** What a watch last knew. */
export interface Baseline {
  path: string;
  /** Where the path leads, past any links. */
  root: string;
  snapshot: Snapshot;
}

/** What a watch compares the host with. */
export interface Past {
  baseline: Baseline | undefined;
  /** Those that were over before this look began, in order. */
  mends: Mend[];
}

export interface Checked {
  kind: "checked";
  /** Why it fails, if it does. */
  reason?: string;
  result?: Plain;
}

export interface Watched {
  kind: "watched";
  /** Absent if it is what it was. */
  baseline?: Baseline;
  /** The paths to wait on. One that ends in a slash stands for all that is directly in it. */
  posts: string[];
  change?: { summary: string; result: Plain };
}

export type Sighting = Checked | Watched | { kind: "broken"; problem: ProblemData };
