import { type Fields, valueIn } from "../fields.ts";

/** UNKNOWN, DEADLINE_EXCEEDED, UNIMPLEMENTED, INTERNAL, UNAVAILABLE and DATA_LOSS map to 5xx. */
const SERVERS_FAULTS = new Set(["2", "4", "12", "13", "14", "15"]);

export function tellsOfGrpcFault(fields: Fields): boolean {
  return SERVERS_FAULTS.has(valueIn(fields, "grpc-status") ?? "");
}
