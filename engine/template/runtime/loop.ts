import { equals } from "../python/compare.ts";
import { undefinedBecause } from "./access.ts";
import { Callable, Instance, type Item } from "./item.ts";
import { fault } from "./problems.ts";

interface LoopOptions {
  depth: number;
  /** The `if` of the `for`. */
  admits: ((item: Item) => boolean) | undefined;
  recurse: ((items: Item) => string) | undefined;
}

/** The `loop` of a `for`. It tests an item only when it must, as the body may change the verdict. */
export class Loop extends Instance {
  readonly typeName = "loop";
  private index = -1;
  private readonly candidates: readonly Item[];
  private tested = 0;
  private readonly admitted: Item[] = [];
  private readonly options: LoopOptions;
  private lastSeen: Item[] | undefined;

  constructor(candidates: readonly Item[], options: LoopOptions) {
    super();
    this.candidates = candidates;
    this.options = options;
  }

  /** Moves to the next item, if there is one. */
  advance(): Item | undefined {
    return this.itemAt(++this.index);
  }

  private itemAt(index: number): Item | undefined {
    const { admits } = this.options;
    if (!admits) return this.candidates[index];
    while (index >= this.admitted.length && this.tested < this.candidates.length) {
      const candidate = this.candidates[this.tested++] ?? null;
      if (admits(candidate)) this.admitted.push(candidate);
    }
    return this.admitted[index];
  }

  private get length(): number {
    this.itemAt(Infinity);
    return (this.options.admits ? this.admitted : this.candidates).length;
  }

  override attribute(name: string): Item | undefined {
    const { index } = this;
    switch (name) {
      case "index":
        return BigInt(index + 1);
      case "index0":
        return BigInt(index);
      case "revindex":
        return BigInt(this.length - index);
      case "revindex0":
        return BigInt(this.length - index - 1);
      case "first":
        return index === 0;
      case "last":
        return this.itemAt(index + 1) === undefined;
      case "length":
        return BigInt(this.length);
      case "depth":
        return BigInt(this.options.depth + 1);
      case "depth0":
        return BigInt(this.options.depth);
      case "previtem":
        return this.itemAt(index - 1);
      case "nextitem":
        return this.itemAt(index + 1);
      case "cycle":
        return new Callable((choices) => this.cycle(choices));
      case "changed":
        return new Callable((values) => this.changed(values));
      default:
        return undefined;
    }
  }

  override call([items]: Item[]): Item {
    const { recurse } = this.options;
    if (recurse && items !== undefined) return recurse(items);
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
