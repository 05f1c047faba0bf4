// The one way to declare a filter, a test, a function or a method.
import { didYouMean } from "../../../apis/suggest.ts";
import { spend, spendOnText } from "./budget.ts";
import { type Item, type Keywords, NO_KEYWORDS } from "./item.ts";
import { fault } from "./problems.ts";

/**
 * A Python signature and the function behind it. In `"text, width?, *rest, **options"`, `width`
 * may be left out, so the function gives it a default; `rest` arrives as a list and `options` as a
 * map. A filter's or test's input and a method's receiver come first.
 */
export type Builtin = readonly [signature: string, run: (...args: Item[]) => Item];
export type Builtins = Record<string, Builtin>;

export type Invoke = (positional: Item[], keywords?: Keywords) => Item;

/** Builtins by name. Nothing is prepared until it is asked for, to keep start-up short. */
export class Registry {
  private readonly tables: readonly Builtins[];
  private readonly prepared = new Map<string, Invoke>();

  constructor(...tables: Builtins[]) {
    this.tables = tables;
  }

  get names(): string[] {
    return this.tables.flatMap((table) => Object.keys(table));
  }

  find(name: string): Invoke | undefined {
    const known = this.prepared.get(name);
    if (known) return known;
    const builtin = this.tables.find((table) => Object.hasOwn(table, name))?.[name];
    if (!builtin) return undefined;
    const invoke = prepare(name, builtin);
    this.prepared.set(name, invoke);
    return invoke;
  }

  /** For filters and tests, which may carry the name of their Ansible collection. */
  require(kind: string, name: string): Invoke {
    const invoke = this.find(name.replace(/^ansible\.(builtin|legacy|utils|netcommon)\./, ""));
    if (!invoke) throw fault(`unknown ${kind} "${name}"`, didYouMean(name, this.names));
    return invoke;
  }
}

export function prepare(name: string, [signature, run]: Builtin): Invoke {
  const parameters = signature === "" ? [] : signature.split(", ");
  const names = parameters.map((parameter) => parameter.replace("?", ""));
  const stars = parameters.findIndex((parameter) => parameter.startsWith("*"));
  const positions = stars < 0 ? parameters.length : stars;
  const required = parameters.filter((parameter) => /^\w+$/.test(parameter)).length;
  const takesRest = parameters.some((parameter) => /^\*\w/.test(parameter));
  const takesOptions = signature.includes("**");
  const usage = `Its parameters are (${signature}); "?" marks the optional ones.`;

  function bind(positional: Item[], keywords: Keywords): Item[] {
    if (positional.length > positions && !takesRest) {
      throw fault(`too many arguments for "${name}"`, usage);
    }
    const options = new Map(keywords);
    const args = names.map((parameter, index) => {
      if (parameter.startsWith("**")) return options;
      if (parameter.startsWith("*")) return positional.slice(positions);
      if (index < positions && index < positional.length) {
        if (options.has(parameter)) throw fault(`"${name}" is given "${parameter}" twice`, usage);
        return positional[index];
      }
      const argument = options.get(parameter);
      options.delete(parameter);
      if (argument === undefined && index < required) {
        throw fault(`"${name}" needs the argument "${parameter}"`, usage);
      }
      return argument;
    });
    const [unknown] = takesOptions ? [] : options.keys();
    if (unknown !== undefined) throw fault(`"${name}" has no parameter "${unknown}"`, usage);
    // Only optional parameters are undefined here, and their defaults fill them in.
    return args as Item[];
  }

  return (positional, keywords = NO_KEYWORDS) => {
    const { length } = positional;
    const fits = stars < 0 && keywords.size === 0 && length >= required && length <= positions;
    spend(1);
    if (typeof positional[0] === "string") spendOnText(positional[0].length);
    const result = run(...(fits ? positional : bind(positional, keywords)));
    if (typeof result === "string") spendOnText(result.length);
    return result;
  };
}
