// `lookup`, `query` and `q`.
import { hasCode } from "../../../apis/problem.ts";
import type { Context } from "../contract.ts";
import { REFUSED_LOOKUPS } from "../refusals.ts";
import { joinText, spend } from "../runtime/budget.ts";
import { Catalogue } from "../runtime/builtin.ts";
import { asItems, asText } from "../runtime/expect.ts";
import { bare, Callable, isTruthy, type Item, type Keywords } from "../runtime/item.ts";
import { settleValue } from "../runtime/settle.ts";
import { fileLookups } from "./files.ts";
import { LIST_LOOKUPS } from "./lists.ts";
import { tableLookups } from "./tables.ts";
import { variableLookups } from "./variables.ts";

export const LOOKUP_FUNCTIONS = ["lookup", "query", "q"];

const NO_CONTEXT: Context = {
  lookup: () => undefined,
  names: () => [],
  loadTemplate: () => undefined,
  filePaths: () => [],
  readFile: () => undefined,
};

/** Without a context, it serves to check names. */
export function lookupsOf(context = NO_CONTEXT): Catalogue {
  const tables = [
    fileLookups(context),
    tableLookups(context),
    variableLookups(context),
    LIST_LOOKUPS,
  ];
  return new Catalogue("lookup", REFUSED_LOOKUPS, ...tables);
}

function run(context: Context, [name = null, ...terms]: Item[], keywords: Keywords): Item[] | null {
  spend(20);
  const options = new Map(keywords);
  for (const common of ["wantlist", "errors", "allow_unsafe"]) options.delete(common);
  const invoke = lookupsOf(context).require(asText(name));
  // As in Ansible, an undefined term is an error and a tuple is a list.
  const values = terms.map((term) => settleValue(term));
  try {
    return [...asItems(invoke(values, options))];
  } catch (error) {
    const isLenient = ["ignore", "warn"].includes(asText(keywords.get("errors") ?? "strict"));
    if (isLenient && hasCode(error, "MissingFile")) return null;
    throw error;
  }
}

/** `query` yields a list. `lookup` joins texts with commas, and unwraps one result of another type. */
export function lookupFunction(name: string, context: Context): Callable {
  return new Callable((positional, keywords) => {
    const results = run(context, positional, keywords);
    if (name !== "lookup" || isTruthy(keywords.get("wantlist") ?? false)) return results ?? [];
    if (!results?.length) return results;
    const isText = results.every((result) => typeof bare(result) === "string");
    if (isText) return joinText(results.map(asText), ",");
    return results.length === 1 ? (results[0] ?? null) : results;
  });
}
