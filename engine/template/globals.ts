// The functions that every template can call. A variable of the same name hides one.
import { spend } from "./runtime/budget.ts";
import { Registry } from "./runtime/builtin.ts";
import { asDict, asInteger, asItems, toDict } from "./runtime/expect.ts";
import { Callable, type Dict, Instance, type Item, Namespace } from "./runtime/item.ts";
import { fault } from "./runtime/problems.ts";

function range(first: Item, second?: Item, third: Item = 1n): Item[] {
  const start = second === undefined ? 0n : asInteger(first);
  const stop = asInteger(second === undefined ? first : second);
  const step = asInteger(third);
  if (step === 0n) throw fault("a range's step is zero", "Use a step such as 1 or -1.");

  const length = Math.max(0, Number((stop - start + step - (step > 0n ? 1n : -1n)) / step));
  spend(length);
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

const GLOBALS = new Registry({
  range: ["start, stop?, step?", range],
  dict: ["*sources, **entries", dict],
  namespace: ["*sources, **entries", (sources, entries) => new Namespace(dict(sources, entries))],
  cycler: ["*items", (items) => new Cycler(asItems(items))],
  joiner: ["sep?", joiner],
});

export function globalNamed(name: string): Item | undefined {
  const invoke = GLOBALS.find(name);
  return invoke && new Callable(invoke);
}
