import { equals } from "../python/compare.ts";
import { undefinedBecause } from "./access.ts";
import { Callable, Instance, type Item } from "./item.ts";
import { fault } from "./problems.ts";

/** The `loop` of a `for`. */
export class Loop extends Instance {
  readonly typeName = "loop";
  index = 0;
  private readonly items: readonly Item[];
  private readonly depth: number;
  private readonly recurse: ((items: Item) => string) | undefined;
  private lastSeen: Item[] | undefined;

  constructor(items: readonly Item[], depth: number, recurse?: (items: Item) => string) {
    super();
    this.items = items;
    this.depth = depth;
    this.recurse = recurse;
  }

  override attribute(name: string): Item | undefined {
    const { index, items } = this;
    switch (name) {
      case "index":
        return BigInt(index + 1);
      case "index0":
        return BigInt(index);
      case "revindex":
        return BigInt(items.length - index);
      case "revindex0":
        return BigInt(items.length - index - 1);
      case "first":
        return index === 0;
      case "last":
        return index === items.length - 1;
      case "length":
        return BigInt(items.length);
      case "depth":
        return BigInt(this.depth + 1);
      case "depth0":
        return BigInt(this.depth);
      case "previtem":
        return items[index - 1];
      case "nextitem":
        return items[index + 1];
      case "cycle":
        return new Callable((choices) => this.cycle(choices));
      case "changed":
        return new Callable((values) => this.changed(values));
      default:
        return undefined;
    }
  }

  override call([items]: Item[]): Item {
    if (this.recurse && items !== undefined) return this.recurse(items);
    throw fault("this loop cannot be called", 'End the "for" with "recursive", and pass a list.');
  }

  private cycle(choices: Item[]): Item {
    const choice = choices[this.index % choices.length];
    return choice === undefined ? undefinedBecause("there is nothing to cycle through") : choice;
  }

  private changed(values: Item[]): boolean {
    const isSame = this.lastSeen !== undefined && equals(this.lastSeen, values);
    this.lastSeen = values;
    return !isSame;
  }
}
