import { messageOf, Problem } from "../../../apis/problem.ts";

/** gRPC's CANCELLED, UNKNOWN, DEADLINE_EXCEEDED, INTERNAL and UNAVAILABLE. */
const PASSING_CODES = [1, 2, 4, 13, 14];

/** etcd's versions agree on the text of an error better than on its code. */
export function says(error: unknown, ...phrases: string[]): boolean {
  const message = messageOf(error);
  return phrases.some((phrase) => message.includes(phrase));
}

/** Whether another member, or this one a little later, may answer differently. */
export function isPassing(error: unknown): boolean {
  if (says(error, "not supported for learner", "too many requests")) return true;
  if (says(error, "unhealthy cluster", "not enough started members")) return false;
  if (!(error instanceof Error) || !("code" in error)) return true;
  return typeof error.code !== "number" || PASSING_CODES.includes(error.code);
}

export function isTlsFailure(error: unknown): boolean {
  return /certificate|SSL routines/i.test(messageOf(error));
}

export function tlsRefused(url: string, error: unknown): Problem {
  const reason = /Last error: (.*?)\.?(?: Resolution note|$)/s.exec(messageOf(error))?.[1];
  return new Problem({
    code: "Denied",
    message: `TLS with the store at ${url} failed: ${(reason ?? messageOf(error)).trim()}`,
    remedy:
      "Check that this peer and etcd have certificates from the same authority, that etcd's names that address, and that the clocks agree.",
    cause: error,
  });
}

/** An answer from etcd that asking again would not change. */
export function refusal(error: unknown): Problem {
  if (says(error, "database space exceeded")) {
    return new Problem({
      code: "Environment",
      message: "the store is full, and etcd refuses writes (NOSPACE)",
      remedy: 'tend compacts and defragments it by itself. If this lasts, run "tend doctor".',
      cause: error,
    });
  }
  if (says(error, "permission denied", "user name", "auth token", "authentication")) {
    return new Problem({
      code: "Denied",
      message: `etcd denies this peer access: ${messageOf(error)}`,
      remedy: "Let the etcd user named by this peer's certificate read and write tend's prefix.",
      cause: error,
    });
  }
  return new Problem({
    code: "Environment",
    message: `etcd refused a request: ${messageOf(error)}`,
    remedy: "See etcd's log for the reason.",
    cause: error,
  });
}

export function quorumLost(answering: number, total: number, cause: unknown): Problem {
  const count = `${answering} of ${total} members ${answering === 1 ? "answers" : "answer"}`;
  const needed = Math.floor(total / 2) + 1;
  if (answering >= needed) {
    return new Problem({
      code: "NoQuorum",
      message: `the store reached no quorum in time, though ${count}`,
      remedy: "Try again. If it lasts, check the control peers' disks and the links between them.",
      cause,
    });
  }
  return new Problem({
    code: "NoQuorum",
    message: `the store has lost quorum: ${count}, and it needs ${needed}`,
    remedy: "Start or reconnect the control peers that are down.",
    cause,
  });
}
