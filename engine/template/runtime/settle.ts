import { LIMITS } from "../../../apis/limits.ts";
import { Numeral, type Value, type ValueMap } from "../../../apis/values/value.ts";
import { OMIT, type Omit } from "../contract.ts";
import { checkTextSize, spend } from "./budget.ts";
import { asDict, mismatch } from "./expect.ts";
import { bare, describe, Instance, isMapping, type Item } from "./item.ts";
import { fault } from "./problems.ts";
import { unlistedOf, withUnlisted } from "./unlisted.ts";

/** What stands for an instance such as a time. Undefined if nothing can. */
type Spell = (instance: Instance) => Value | undefined;

/** A list or a map that has been settled, and what it came to when written out in full. */
interface Settled {
  value: Value;
  /** How deep it stood. There and further up, it is known to be within the limit. */
  depth: number;
  steps: number;
  textSize: number;
}

/** A smaller part is quicker settled again than remembered. */
const STEPS_WORTH_KEEPING = 64;

/**
 * Turns an item into a value that can leave the template, and shares nothing with it. A part that
 * occurs many times is settled once but paid for each time, as readers of the value will visit it.
 */
export function settle(root: Item, spell: Spell = (instance) => instance.print?.()): Value | Omit {
  let known: Map<Item, Settled> | undefined;
  let steps = 0;
  let textSize = 0;

  function visit(item: Item, depth: number): Value | Omit {
    spend(1);
    steps++;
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
    if (Array.isArray(value) || isMapping(value)) return visitOnce(value, depth);
    return typeof value === "symbol" ? OMIT : value;
  }

  function visitOnce(whole: Item, depth: number): Value {
    const earlier = known?.get(whole);
    if (earlier && depth <= earlier.depth) {
      spend(earlier.steps);
      steps += earlier.steps;
      checkTextSize((textSize += earlier.textSize));
      return earlier.value;
    }
    const [stepsBefore, sizeBefore] = [steps, textSize];
    const value = visitParts(whole, depth + 1);
    if (steps - stepsBefore >= STEPS_WORTH_KEEPING) {
      const cost = { steps: steps - stepsBefore, textSize: textSize - sizeBefore };
      (known ??= new Map()).set(whole, { value, depth, ...cost });
    }
    return value;
  }

  function visitParts(whole: Item, depth: number): Value {
    if (Array.isArray(whole)) {
      return whole.map((part) => visit(part, depth)).filter((part) => part !== OMIT);
    }
    const dict = asDict(whole);
    const map: ValueMap = new Map();
    for (const [key, part] of dict) {
      const settled = visit(part, depth);
      if (settled !== OMIT) map.set(key, settled);
    }
    return withUnlisted(map, unlistedOf(dict));
  }

  return visit(root, 0);
}

export function settleValue(item: Item, spell?: Spell): Value {
  const value = settle(item, spell);
  if (value === OMIT) throw mismatch("a value", item);
  return value;
}
