import { Problem } from "../../apis/problem.ts";

export function historyCompacted(revision: number): Problem {
  return new Problem({
    code: "Expired",
    message: `the changes after revision ${revision} have been compacted away`,
    remedy: "List again, and watch from the revision of that list.",
  });
}

export function leaseEnded(): Problem {
  return new Problem({
    code: "Expired",
    message: "the lease of a write has ended",
    remedy: "Take a new lease and write again.",
  });
}

export function futureRevision(revision: number): Problem {
  return new Problem({
    code: "InvalidValue",
    message: `the store has not reached revision ${revision}`,
    remedy: "Use a revision that the store has reported.",
  });
}

export function storeClosed(): Problem {
  return new Problem({
    code: "Unreachable",
    message: "this peer has closed its store",
    remedy: "Try another control peer, or wait for this one to start again.",
  });
}
