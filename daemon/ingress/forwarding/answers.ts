// What can be told of an answer from its head and trailers.
import { type Fields, valueIn } from "../fields.ts";
import type { Answer, Request } from "../messages.ts";

/** UNKNOWN, DEADLINE_EXCEEDED, UNIMPLEMENTED, INTERNAL, UNAVAILABLE and DATA_LOSS map to 5xx. */
const SERVERS_FAULTS = new Set(["2", "4", "12", "13", "14", "15"]);

export function tellsOfGrpcFault(fields: Fields): boolean {
  return SERVERS_FAULTS.has(valueIn(fields, "grpc-status") ?? "");
}

/** Infinity where only the answer's end can tell, as in gRPC, whose outcome comes last. */
export function bodyLengthOf({ status, fields }: Answer, { kind, method }: Request): number {
  if (kind === "grpc") return Infinity;
  if (method === "HEAD" || status === 204 || status === 304) return 0;
  return Number(valueIn(fields, "content-length") ?? Infinity);
}
