import type { Origin } from "../contract.ts";
import { undefinedBecause } from "../runtime/access.ts";
import { descend } from "../runtime/budget.ts";
import { Callable, type Dict, type Item, type Keywords, tuple } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { capture, type Evaluate, type Execute, type Scope } from "../runtime/scope.ts";
import type { MacroDefinition } from "../syntax/tree.ts";
import { compileExpr } from "./expressions.ts";

class Macro extends Callable {
  private readonly attributes: Dict;

  constructor(attributes: Dict, call: Callable["call"]) {
    super(call);
    this.attributes = attributes;
  }

  override attribute(name: string): Item | undefined {
    return this.attributes.get(name);
  }
}

/** The result makes the macro, which sees the names of the scope where it was defined. */
export function compileMacro(macro: MacroDefinition, body: Execute, origin: Origin): Evaluate {
  const { name: macroName, mentions } = macro;
  const parameters = macro.parameters.map(({ name, fallback }) => ({
    name,
    fallback: fallback
      ? compileExpr(fallback, origin)
      : () => undefinedBecause(`the macro "${macroName}" was not given "${name}"`),
  }));
  const usage = `Its parameters are (${parameters.map(({ name }) => name).join(", ")}).`;

  function bind(scope: Scope, positional: Item[], keywords: Keywords): void {
    const unused = new Map(keywords);
    parameters.forEach(({ name, fallback }, index) => {
      const given = index < positional.length ? positional[index] : unused.get(name);
      if (index >= positional.length) unused.delete(name);
      scope.names.set(name, given === undefined ? fallback(scope) : given);
    });

    if (mentions.has("caller") && !scope.names.has("caller")) {
      const caller = unused.get("caller");
      scope.names.set("caller", caller ?? undefinedBecause(`"${macroName}" has no caller`));
      unused.delete("caller");
    }

    const [unknown] = unused.keys();
    if (mentions.has("kwargs")) scope.names.set("kwargs", unused);
    else if (unknown !== undefined) {
      throw fault(`the macro "${macroName}" cannot take "${unknown}"`, usage);
    }

    const rest = positional.slice(parameters.length);
    if (mentions.has("varargs")) scope.names.set("varargs", tuple(rest));
    else if (rest.length > 0) throw fault(`too many arguments for the macro "${macroName}"`, usage);
  }

  const attributes = new Map<string, Item>([
    ["name", macroName],
    ["arguments", tuple(parameters.map(({ name }) => name))],
    ["catch_kwargs", mentions.has("kwargs")],
    ["catch_varargs", mentions.has("varargs")],
    ["caller", mentions.has("caller")],
  ]);
  return (home) =>
    new Macro(attributes, (positional, keywords) =>
      descend(() => {
        const scope = home.inner();
        bind(scope, positional, keywords);
        return capture(body, scope);
      }),
    );
}
