import type { Context } from "../contract.ts";
import type { Dialect } from "../syntax/dialect.ts";
import type { Dict, Item } from "./item.ts";
import { Output } from "./output.ts";

export type Evaluate = (scope: Scope) => Item;
export type Execute = (scope: Scope, output: Output) => void;

export interface Block {
  body: Execute;
  isRequired: boolean;
}

/** A compiled template's statements. */
export interface Program {
  body: Execute;
  blocks: ReadonlyMap<string, Block>;
}

/** One run of a template, shared with the templates that it extends. */
export interface Rendering {
  context: Context;
  /** For lookups, which see the variables even where an import has hidden them. */
  hiddenContext?: Context | undefined;
  /** That of the outermost template, in which all that it includes are read too. */
  dialect?: Dialect | undefined;
  /** How many includes and imports led here. */
  depth: number;
  /** For each block, its definitions from child to parent. */
  blocks?: Map<string, Block[]>;
  /** Set by `extends`: the template that runs next, while this one prints nothing more. */
  parent?: Program;
  /** The scope of the template's top level. */
  top?: Scope;
}

/** The names that a template has set. Those it has not are asked of the context. */
export class Scope {
  readonly names: Dict = new Map();
  readonly rendering: Rendering;
  readonly outer: Scope | undefined;

  constructor(rendering: Rendering, outer?: Scope) {
    this.rendering = rendering;
    this.outer = outer;
  }

  inner(): Scope {
    return new Scope(this.rendering, this);
  }

  get(name: string): Item | undefined {
    const own = this.names.get(name);
    if (own !== undefined) return own;
    return this.outer ? this.outer.get(name) : this.rendering.context.lookup(name);
  }

  visibleNames(): string[] {
    const outer = this.outer?.visibleNames() ?? this.rendering.context.names();
    return [...this.names.keys(), ...outer];
  }
}

export function capture(execute: Execute, scope: Scope): string {
  const output = new Output();
  execute(scope, output);
  return output.text;
}
