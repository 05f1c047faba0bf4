// How what only reads stays honest in a plan.
import type { Value, ValueMap } from "../../apis/values/value.ts";
import { LazyMap } from "../template/contract.ts";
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

/**
 * A map in a result, of which a plan may know only these entries. It passes for a Value because only
 * templates read a plan's results, and to them it is a map.
 */
export function partlyKnown(known: ValueMap, doubt: string | undefined): Value {
  if (doubt === undefined) return known;
  const giveUp = (): never => {
    throw new Unknowable(doubt);
  };
  return new LazyMap(giveUp, (key) => known.get(key) ?? giveUp()) as unknown as Value;
}
