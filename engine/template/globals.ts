// The functions that every template can call. A variable of the same name hides one.
import { type Context, LazyMap } from "./contract.ts";
import { now } from "./filters/times.ts";
import { LOOKUP_FUNCTIONS, lookupFunction } from "./lookups/index.ts";
import { lipsum } from "./lorem.ts";
import { bitLength } from "./python/exact.ts";
import { str } from "./python/print.ts";
import { undefinedBecause } from "./runtime/access.ts";
import { spend } from "./runtime/budget.ts";
import { Registry } from "./runtime/builtin.ts";
import { asDict, asInteger, asItems, toDict } from "./runtime/expect.ts";
import { Callable, type Dict, Instance, type Item, Namespace, Undefined } from "./runtime/item.ts";
import { fault } from "./runtime/problems.ts";

function range(first: Item, second?: Item, third: Item = 1n): Item[] {
  const start = second === undefined ? 0n : asInteger(first);
  const stop = asInteger(second === undefined ? first : second);
  const step = asInteger(third);
  if (step === 0n) throw fault("a range's step is zero", "Use a step such as 1 or -1.");

  const length = Math.max(0, Number((stop - start + step - (step > 0n ? 1n : -1n)) / step));
  spend(length * Math.max(1, (bitLength(start) + bitLength(stop)) / 64));
  return Array.from({ length }, (_, index) => start + BigInt(index) * step);
}

function dict(sources: Item, entries: Item): Dict {
  const [source = [], extra] = asItems(sources);
  if (extra !== undefined) throw fault("too many arguments", "Merge maps with | combine.");
  return new Map([...toDict(source), ...asDict(entries)]);
}

function joiner(separator: Item = ", "): Item {
  let calls = 0;
  return new Callable(() => (calls++ === 0 ? "" : separator));
}

class Cycler extends Instance {
  readonly typeName = "cycler";
  private readonly items: readonly Item[];
  private turns = 0;

  constructor(items: readonly Item[]) {
    super();
    if (items.length === 0) throw fault("a cycler has no items", "Give it at least one.");
    this.items = items;
  }

  override attribute(name: string): Item | undefined {
    if (name === "current") return this.itemAt(this.turns);
    if (name === "next") return new Callable(() => this.itemAt(this.turns++));
    if (name !== "reset") return undefined;
    return new Callable(() => {
      this.turns = 0;
      return null;
    });
  }

  private itemAt(turn: number): Item {
    return this.items[turn % this.items.length] ?? null;
  }
}

function undef(hint: Item = null): Item {
  const message = hint === null || hint instanceof Undefined ? "" : str(hint);
  return undefinedBecause(message || "a mandatory variable has not been given a value");
}

const GLOBALS = new Registry({
  range: ["start, stop?, step?", range],
  dict: ["*sources, **entries", dict],
  namespace: ["*sources, **entries", (sources, entries) => new Namespace(dict(sources, entries))],
  cycler: ["*items", (items) => new Cycler(asItems(items))],
  joiner: ["sep?", joiner],
  lipsum: ["n?, html?, min?, max?", lipsum],
  now: ["utc?, fmt?", now],
  undef: ["hint?", undef],
});

export const FUNCTION_NAMES = [...GLOBALS.names, ...LOOKUP_FUNCTIONS, "vars"];

export function globalNamed(name: string, context: Context): Item | undefined {
  if (LOOKUP_FUNCTIONS.includes(name)) return lookupFunction(name, context);
  if (name === "vars") {
    return new LazyMap(
      () => context.names(),
      (key) => context.lookup(key),
    );
  }
  const invoke = GLOBALS.find(name);
  return invoke && new Callable(invoke);
}
