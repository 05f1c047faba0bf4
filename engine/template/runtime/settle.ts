import { LIMITS } from "../../../apis/limits.ts";
import { Numeral, type Value, type ValueMap } from "../../../apis/values/value.ts";
import { OMIT, type Omit } from "../contract.ts";
import { checkTextSize, spend } from "./budget.ts";
import { asDict, mismatch } from "./expect.ts";
import { bare, describe, Instance, isMapping, type Item } from "./item.ts";
import { fault } from "./problems.ts";

/** What stands for an instance such as a time. Undefined if nothing can. */
type Spell = (instance: Instance) => Value | undefined;

/** Turns an item into a value that can leave the template, and shares nothing with it. */
export function settle(root: Item, spell: Spell = (instance) => instance.print?.()): Value | Omit {
  let textSize = 0;

  function visit(item: Item, depth: number): Value | Omit {
    spend(1);
    if (depth > LIMITS.nestingDepth) {
      const message = `a value is nested more than ${LIMITS.nestingDepth} deep`;
      throw fault(message, "Look for a list or a map that contains itself.");
    }
    if (item instanceof Numeral) return item;

    const value = bare(item);
    if (typeof value === "string") checkTextSize((textSize += value.length));
    if (value instanceof Instance) {
      const spelled = spell(value);
      if (spelled !== undefined) return spelled;
      throw fault(`${describe(value)} is not a value`, "Call it, or take one of its attributes.");
    }
    if (Array.isArray(value)) {
      return value.map((part) => visit(part, depth + 1)).filter((part) => part !== OMIT);
    }
    if (!isMapping(value)) return typeof value === "symbol" ? OMIT : value;

    const map: ValueMap = new Map();
    for (const [key, part] of asDict(value)) {
      const settled = visit(part, depth + 1);
      if (settled !== OMIT) map.set(key, settled);
    }
    return map;
  }

  return visit(root, 0);
}

export function settleValue(item: Item, spell?: Spell): Value {
  const value = settle(item, spell);
  if (value === OMIT) throw mismatch("a value", item);
  return value;
}
