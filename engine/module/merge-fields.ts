import { isDeepStrictEqual } from "node:util";

type Fields = Record<string, unknown>;

/** Takes a change back field by field. Undefined if one of its fields has changed again. */
export function mergeFields<State>(before: State, after: State, current: State): State | undefined {
  if (!hasFields(before) || !hasFields(after) || !hasFields(current)) return undefined;
  const merged = new Map(Object.entries(current));
  for (const key of Object.keys({ ...before, ...after })) {
    if (isDeepStrictEqual(before[key], after[key])) continue;
    if (![before, after].some((it) => isDeepStrictEqual(it[key], current[key]))) return undefined;
    if (key in before) merged.set(key, before[key]);
    else merged.delete(key);
  }
  return Object.fromEntries(merged) as State;
}

function hasFields(state: unknown): state is Fields {
  return typeof state === "object" && state !== null && !Array.isArray(state);
}
