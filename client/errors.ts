import { fromBinary } from "@bufbuild/protobuf";
import { status, type ServiceError } from "@grpc/grpc-js";
import { ProblemsSchema } from "../apis/generated/tend/v1alpha/runs_pb.ts";
import { Problem, type ProblemCode } from "../apis/problem.ts";
import { PROBLEMS_TRAILER } from "../apis/rpc/method.ts";
import { problemFromMessage } from "../apis/rpc/reports.ts";

export const CHECK_THE_PEERS =
  "Check that a control peer is running, and that the config names this cluster.";

/** What a failed call to `endpoint` means. */
export function problemOfCall(error: ServiceError, endpoint: string): Problem {
  const [trailer] = error.metadata.get(PROBLEMS_TRAILER);
  if (trailer instanceof Buffer) {
    const [first, ...others] = fromBinary(ProblemsSchema, trailer).problems.map(problemFromMessage);
    if (first) return new Problem({ ...first, others });
  }

  const [code, remedy] = meaningOf(error.code);
  const message = `${endpoint}: ${reasonIn(error)}`;
  return new Problem({ code, message, remedy, cause: error });
}

function meaningOf(code: status): [ProblemCode, string] {
  switch (code) {
    case status.RESOURCE_EXHAUSTED:
      return ["LimitExceeded", "Send less at once."];
    case status.UNIMPLEMENTED:
      return ["Refused", "Upgrade the control peers to this version of tend."];
    default:
      return ["Unreachable", CHECK_THE_PEERS];
  }
}

/** grpc-js wraps the cause in several sentences of its own. */
function reasonIn({ code, details }: ServiceError): string {
  if (code === status.DEADLINE_EXCEEDED) return "no answer in time";
  if (details.includes("ECONNREFUSED")) return "connection refused";
  if (details.includes("disconnected before secure TLS")) return "it hung up";
  if (/certificate|alert|SSL|TLS/i.test(details)) {
    return "TLS failed; the certificates may be another cluster's, or expired";
  }
  return details.replace(/^.*Last error: (Error: )?|\.? Resolution note:.*$/gs, "").trim();
}
