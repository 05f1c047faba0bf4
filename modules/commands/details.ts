// The fields that `details` adds to a result, with times as Python prints them.
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { ValueMap } from "../../apis/values/value.ts";

const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;

export function detailsOf(cmd: string | string[], start: Date, end: Date): ValueMap {
  const elapsedMs = Math.max(0, end.getTime() - start.getTime());
  const delta = `${Math.floor(elapsedMs / HOUR_MS)}${spelled(elapsedMs).slice("1970-01-01 00".length)}`;
  return mapFromPlain({ cmd, start: local(start), end: local(end), delta });
}

function local(time: Date): string {
  return spelled(time.getTime() - time.getTimezoneOffset() * MINUTE_MS);
}

function spelled(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace("T", " ").replace("Z", "000");
}
