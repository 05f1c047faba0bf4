import { encodeValue } from "../../apis/values/codec.ts";
import { isMap, type Value } from "../../apis/values/value.ts";
import { isInclusion, type Step } from "./model.ts";

/** What a step does and to what, as written. */
export function subjectOf({ body, written }: Pick<Step, "body" | "written">): [string, string] {
  const key = body.type === "module" ? body.module.name : body.type;
  const own = body.type === "role" ? ["name"] : [];
  const subject = body.type === "module" ? body.module.subject.slice(0, 1) : own;
  const named =
    key === "steps" ? written.get("loop")?.value : closestIn(written.value, [key, ...subject]);
  return [key, encodeValue(named ?? null)];
}

/** As `Sourced.closest`, but with no places, which every step of every run would pay for. */
function closestIn(whole: Value, keys: string[]): Value {
  let closest = whole;
  for (const key of keys) {
    const part = isMap(closest) ? closest.get(key) : undefined;
    if (part === undefined) break;
    closest = part;
  }
  return closest;
}

/**
 * Tells a step from the others of its file: on every node, and after most edits. Only those that
 * nodes agree on, or that lead to such steps more than once, have one. `counts` is the file's.
 */
export function identityOf(step: Omit<Step, "identity">, counts: Map<string, number>): string {
  const { once, isSerial, loop, body, written } = step;
  const isRepeating =
    body.type === "steps" ? loop !== undefined : isInclusion(body) || body.type === "flushHandlers";
  if (!once && !isSerial && !isRepeating) return "";

  const name = written.get("name")?.value ?? null;
  const mark = JSON.stringify(name === null ? subjectOf(step) : [encodeValue(name)]);
  const count = counts.get(mark) ?? 0;
  counts.set(mark, count + 1);
  return `${mark}#${count}`;
}

export function hasLookalike({ identity }: Step): boolean {
  return identity !== "" && !identity.endsWith("#0");
}
