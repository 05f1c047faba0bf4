import type { Context } from "../contract.ts";
import { split } from "../python/text.ts";
import { compilePattern } from "../regex/pattern.ts";
import { getItem, undefinedName } from "../runtime/access.ts";
import { spend } from "../runtime/budget.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asItems, asText, mismatch } from "../runtime/expect.ts";
import { bare, isMapping, type Item, readFrom, Undefined } from "../runtime/item.ts";

export function variableLookups(context: Context): Builtins {
  function variable(name: string): Item {
    const item = readFrom({ get: (key) => context.lookup(key) }, name);
    return item === undefined ? undefinedName(name, () => [...context.names()]) : item;
  }

  function valueOf(term: Item, fallback: Item): Item {
    const item = variable(asText(term));
    if (!(item instanceof Undefined)) return item;
    return fallback ?? bare(item);
  }

  function namesLike(term: Item): Item[] {
    const pattern = compilePattern(asText(term));
    const names = [...new Set(context.names())];
    spend(names.length);
    return names.filter((name) => pattern.test(name));
  }

  function fromEnvironment(term: Item, fallback: Item): Item {
    const environment = getItem(variable("facts"), "env", { spell: () => "facts" });
    if (!isMapping(environment)) throw mismatch("a map", environment);
    const [name = ""] = split(asText(term), undefined, 1);
    return readFrom(environment, name) ?? bare(fallback);
  }

  return {
    vars: [
      "*terms, default?",
      (terms, fallback = null) => asItems(terms).map((term) => valueOf(term, fallback)),
    ],
    varnames: ["*terms", (terms) => asItems(terms).flatMap(namesLike)],
    env: [
      "*terms, default?",
      (terms, fallback = "") => asItems(terms).map((term) => fromEnvironment(term, fallback)),
    ],
  };
}
