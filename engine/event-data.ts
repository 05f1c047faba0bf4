import { LIMITS } from "../apis/limits.ts";
import { messageOf, Problem } from "../apis/problem.ts";
import { isMap, type Value } from "../apis/values/value.ts";
import { readJson } from "./template/python/json.ts";

/** An Event's data is itself a few levels down in the Runs that it starts. */
const DEEPEST = LIMITS.nestingDepth - 10;

/** Reads another program's JSON, in which no key means anything to tend. `what` names the text. */
export function readEventData(text: string, what: string): Value {
  try {
    const data = readJson(text);
    if (depthOf(data) > DEEPEST) throw new Error(`it is nested more than ${DEEPEST} deep`);
    return data;
  } catch (cause) {
    const message = `cannot read ${what}: ${messageOf(cause)}`;
    const remedy = 'Give JSON, such as {"version": 41}.';
    throw new Problem({ code: "Syntax", message, remedy, cause });
  }
}

function depthOf(value: Value): number {
  if (!isMap(value) && !Array.isArray(value)) return 0;
  return 1 + [...value.values()].reduce<number>((most, it) => Math.max(most, depthOf(it)), 0);
}
