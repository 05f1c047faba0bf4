import { digestOf } from "../../apis/digest.ts";
import { LIMITS } from "../../apis/limits.ts";
import { hasCode, Problem } from "../../apis/problem.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import type { Value } from "../../apis/values/value.ts";
import { TOO_MANY_STEPS } from "../compile/includes.ts";
import { notAList } from "../compile/loop.ts";
import type { Loop } from "../compile/model.ts";
import type { Variables } from "../compile/value.ts";
import { whenReady } from "../not-yet.ts";
import type { Check } from "./condition.ts";
import { constant, failing, type Scope } from "./scope.ts";

export const NO_ITEMS = "the loop has no items";

export async function itemsOf(loop: Loop, scope: Scope): Promise<Value[]> {
  const value = await whenReady(() => loop.items(scope));
  if (!Array.isArray(value)) throw new Problem(notAList(value, loop.at));
  if (value.length > LIMITS.stepsInRun) throw new Problem({ ...TOO_MANY_STEPS, at: loop.at });
  return value;
}

/** What a loop gives names to at one of its items. */
export function namesAt({ as, indexAs, loopAs }: Loop, items: Value[], index: number): Variables {
  const names = new Map([[as, constant(items[index] ?? null)]]);
  if (indexAs !== undefined) names.set(indexAs, constant(BigInt(index)));
  if (loopAs !== undefined) names.set(loopAs, constant(progressAt(items, index)));
  return names;
}

/** The same names, where a plan cannot tell the items. */
export function unknownNames({ as, indexAs, loopAs }: Loop, doubt: Error): Variables {
  return new Map([as, indexAs ?? as, loopAs ?? as].map((name) => [name, failing(doubt)]));
}

function progressAt(items: Value[], index: number): Value {
  const { length } = items;
  const progress = {
    allitems: items,
    index: BigInt(index + 1),
    index0: BigInt(index),
    first: index === 0,
    last: index === length - 1,
    length: BigInt(length),
    revindex: BigInt(length - index),
    revindex0: BigInt(length - index - 1),
    nextitem: items[index + 1],
    previtem: items[index - 1],
  };
  const known = Object.entries<Value | undefined>(progress).filter(([, it]) => it !== undefined);
  return new Map(known as [string, Value][]);
}

/** Names an item in a way that does not depend on the others. `seen` counts the equal ones. */
export function nameOfItem(item: Value, seen: Map<string, number>): string {
  const digest = digestOf(encodeValue(item));
  const count = seen.get(digest) ?? 0;
  seen.set(digest, count + 1);
  return `${digest}#${count}`;
}

/** `when: users is defined` excuses `loop: "{{ users }}"`. Otherwise the loop's error stands. */
export function excuseLoop(check: Check, scope: Scope, loopError: unknown): string {
  try {
    const reason = check(scope);
    if (reason !== undefined) return reason;
  } catch (error) {
    // The condition may speak of the item, and there is none.
    if (!hasCode(error, "Undefined")) throw error;
  }
  throw loopError;
}
