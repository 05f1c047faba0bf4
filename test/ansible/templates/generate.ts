// Draws expressions and templates from the grammar.
import { Random } from "../../../engine/template/python/random.ts";
import type { Case } from "./compare.ts";
import { EXPRESSIONS, LEAVES } from "./expressions.ts";
import { FRAGMENTS } from "./fragments.ts";

const TYPES = Object.keys(EXPRESSIONS);
const PRODUCTIONS = Object.values(EXPRESSIONS).flat();
const PLACEHOLDER = /@([a-z]+)(\d?)/gi;

export class Generator {
  private readonly random: Random;

  constructor(seed: number) {
    this.random = new Random(BigInt(seed));
  }

  /** An expression in a file, and in one of its other uses. */
  expression(): Case[] {
    const source = this.fill(this.pick(PRODUCTIONS), this.below(3));
    const use = this.pick(["parameter", "condition"] as const);
    return [
      { use: "file", source: `{{ ${source} }}` },
      { use, source: use === "condition" ? source : `{{ ${source} }}` },
    ];
  }

  template(): Case {
    const use = this.pick(["file", "file", "parameter"] as const);
    return { use, source: this.fill("@template", 1 + this.below(2)) };
  }

  /** `@name` is drawn from the list of that name, and `@name4` up to four times. */
  fill(production: string, depth: number): string {
    return production.replace(PLACEHOLDER, (_, name: string, most: string) => {
      const length = most === "" ? 1 : this.below(Number(most) + 1);
      return Array.from({ length }, () => this.draw(name, depth)).join("");
    });
  }

  private draw(name: string, depth: number): string {
    if (name === "any") return this.draw(this.pick(TYPES), depth);
    // Capitals ask for a fragment that holds others, or for its plain form once deep enough.
    if (/^[A-Z]/.test(name)) {
      return this.fill(this.pick(FRAGMENTS[depth > 0 ? name : name.toLowerCase()]!), depth - 1);
    }
    if (name in FRAGMENTS) return this.fill(this.pick(FRAGMENTS[name]!), depth);
    if (!(name in EXPRESSIONS)) throw new Error(`the grammar has no @${name}`);
    if (depth <= 0 || this.below(3) === 0) return this.fill(this.pick(LEAVES[name]!), 0);
    return `(${this.fill(this.pick(EXPRESSIONS[name]!), depth - 1)})`;
  }

  private pick<T>(choices: readonly T[]) {
    return choices[this.below(choices.length)]!;
  }

  private below(bound: number) {
    return Number(this.random.below(BigInt(bound)));
  }
}
