import { Metadata, status, type StatusObject } from "@grpc/grpc-js";
import { ProblemsSchema } from "../../apis/generated/tend/v1alpha/runs_pb.ts";
import { describeProblem, type Problem, type ProblemCode } from "../../apis/problem.ts";
import { PROBLEMS_TRAILER, serializer } from "../../apis/rpc/method.ts";

/** Clients commonly refuse trailers of more than 8 KiB. */
const TRAILER_BYTES = 4096;
const LONGEST_TEXT = 600;

const STATUS_CODES: Partial<Record<ProblemCode, status>> = {
  NotFound: status.NOT_FOUND,
  AlreadyExists: status.ALREADY_EXISTS,
  Refused: status.FAILED_PRECONDITION,
  Conflict: status.ABORTED,
  Expired: status.OUT_OF_RANGE,
  Unauthenticated: status.UNAUTHENTICATED,
  Throttled: status.RESOURCE_EXHAUSTED,
  Denied: status.PERMISSION_DENIED,
  NoQuorum: status.UNAVAILABLE,
  Unreachable: status.UNAVAILABLE,
  Timeout: status.DEADLINE_EXCEEDED,
};

/** A Problem as a gRPC status: readable by any client, and whole in a trailer for ours. */
export function statusOf(problem: Problem): StatusObject {
  const serialize = serializer(ProblemsSchema);
  const problems = problem.all.slice(0, 50).map((each) => ({
    ...each,
    message: each.message.slice(0, LONGEST_TEXT),
    remedy: each.remedy.slice(0, LONGEST_TEXT),
  }));
  while (problems.length > 1 && serialize({ problems }).length > TRAILER_BYTES) problems.pop();
  const metadata = new Metadata();
  metadata.set(PROBLEMS_TRAILER, serialize({ problems }));

  return {
    code:
      STATUS_CODES[problem.code] ??
      (problem.isBadInput ? status.INVALID_ARGUMENT : status.INTERNAL),
    // Half of a surrogate pair, which the cut may leave, would make grpc-js throw past every handler.
    details: Buffer.from(describeProblem(problem).slice(0, LONGEST_TEXT)).toString(),
    metadata,
  };
}
