import type { IncomingHttpHeaders } from "node:http2";
import { unescape } from "node:querystring";
import { fromBinary } from "@bufbuild/protobuf";
import { ProblemsSchema } from "../apis/generated/tend/v1alpha/runs_pb.ts";
import { messageOf, Problem, type ProblemCode } from "../apis/problem.ts";
import { PROBLEMS_TRAILER } from "../apis/rpc/method.ts";
import { problemFromMessage } from "../apis/rpc/reports.ts";

export const CHECK_THE_PEERS =
  "Check that a control peer is running, and that the config names this cluster.";

/** Those of gRPC's codes that are told apart here. */
export const STATUS = { deadlineExceeded: 4, resourceExhausted: 8, unimplemented: 12 };

export class CallError extends Error {
  readonly status: number | undefined;
  /** A Problems message, if the peer has sent one. */
  readonly problems: Buffer | undefined;

  constructor(reason: string, status?: number, problems?: Buffer) {
    super(reason);
    this.status = status;
    this.problems = problems;
  }

  static of(trailers: IncomingHttpHeaders): CallError {
    const { "grpc-status": status, "grpc-message": reason, [PROBLEMS_TRAILER]: base64 } = trailers;
    return new CallError(
      unescape(String(reason ?? `the call ended with status ${String(status)}`)),
      Number(status),
      typeof base64 === "string" ? Buffer.from(base64, "base64") : undefined,
    );
  }
}

/** What a failed call to `endpoint` means. */
export function problemOfCall(error: unknown, endpoint: string): Problem {
  const { status, problems } = error instanceof CallError ? error : new CallError("");
  if (problems) {
    const [first, ...others] = fromBinary(ProblemsSchema, problems).problems.map(
      problemFromMessage,
    );
    if (first) return new Problem({ ...first, others });
  }

  const [code, remedy] = meaningOf(status);
  const reason = status === STATUS.deadlineExceeded ? "no answer in time" : reasonIn(error);
  return new Problem({ code, message: `${endpoint}: ${reason}`, remedy, cause: error });
}

function meaningOf(status: number | undefined): [ProblemCode, string] {
  switch (status) {
    case STATUS.resourceExhausted:
      return ["LimitExceeded", "Send less at once."];
    case STATUS.unimplemented:
      return ["Refused", "Upgrade the control peers to this version of tend."];
    default:
      return ["Unreachable", CHECK_THE_PEERS];
  }
}

function reasonIn(error: unknown): string {
  if (error instanceof CallError) return error.message;
  // A name with several addresses fails with an error for each.
  const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  if (reason.includes("ECONNREFUSED")) return "connection refused";
  if (/ECONNRESET|EPIPE|disconnected before secure TLS/.test(reason)) return "it hung up";
  if (/certificate|alert|SSL|TLS/i.test(reason)) {
    return "TLS failed; the certificates may be another cluster's, or expired";
  }
  return reason;
}
