import { digestOf } from "../../apis/digest.ts";
import { LIMITS } from "../../apis/limits.ts";
import { hasCode, Problem } from "../../apis/problem.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import type { Value } from "../../apis/values/value.ts";
import { TOO_MANY_STEPS } from "../compile/includes.ts";
import type { Step } from "../compile/model.ts";
import { notAList } from "../compile/step.ts";
import { whenReady } from "../not-yet.ts";
import { reasonToSkip } from "./condition.ts";
import type { Scope } from "./scope.ts";

export const NO_ITEMS = "the loop has no items";

export async function itemsOf(loop: NonNullable<Step["loop"]>, scope: Scope): Promise<Value[]> {
  const value = await whenReady(() => loop.items(scope));
  if (!Array.isArray(value)) throw new Problem(notAList(value, loop.at));
  if (value.length > LIMITS.stepsInRun) throw new Problem({ ...TOO_MANY_STEPS, at: loop.at });
  return value;
}

/** Names an item in a way that does not depend on the others. `seen` counts the equal ones. */
export function nameOfItem(item: Value, seen: Map<string, number>): string {
  const digest = digestOf(encodeValue(item));
  const count = seen.get(digest) ?? 0;
  seen.set(digest, count + 1);
  return `${digest}#${count}`;
}

/** `when: users is defined` excuses `loop: "{{ users }}"`. Otherwise the loop's error stands. */
export function excuseLoop(step: Step, scope: Scope, loopError: unknown): string {
  try {
    const reason = reasonToSkip(step, scope);
    if (reason !== undefined) return reason;
  } catch (error) {
    // The condition may speak of the item, and there is none.
    if (!hasCode(error, "Undefined")) throw error;
  }
  throw loopError;
}
