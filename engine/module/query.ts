// How what only reads stays honest in a plan.
import type { Host } from "./host.ts";
import { Unknowable } from "./overlay.ts";

/** What a plan did not run or install may have changed anything that a query could look at. */
export function refuseInDoubt({ forecast }: Host): void {
  if (forecast.doubt !== undefined) throw new Unknowable(forecast.doubt);
}

/** For what is found out some other way than through the overlays. */
export function noteUnmadeChanges(host: Host): void {
  if (host.forecast.hasChanges) host.note("checked without the changes above");
}
