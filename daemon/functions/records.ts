// What the store holds of Functions, besides the Services that they become.

/** Its id is `namespace/hash`, so Functions with one source share it, but namespaces do not. */
export interface BuildRecord {
  phase: "running" | "succeeded" | "failed";
  node: string;
  /** Counts from 1. A node's word on an earlier one counts for nothing. */
  attempt: number;
  failures: number;
  /** A Function whose source it is, and its Runtime, which the node fetches from. */
  function: string;
  endedAt?: string;
  /** Blobs. */
  artifact?: string;
  log?: string;
  signature?: string;
  /** The end of the log of one that has failed. */
  reason?: string;
}
