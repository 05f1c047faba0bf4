// The one way to declare a filter, a test, a function or a method.
import { Problem } from "../../../apis/problem.ts";
import { didYouMean } from "../../../apis/suggest.ts";
import { Verbatim } from "../../../apis/values/value.ts";
import { spend, spendOnText } from "./budget.ts";
import { noteDerivation } from "./derivation.ts";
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
}

/** What exists in Ansible and is withheld, by name. */
export type Refusals = Record<string, { reason: string; remedy: string }>;

const COLLECTION =
  /^(?:ansible\.(?:builtin|legacy|utils|netcommon)|community\.(?:general|crypto))\./;

export function shortName(name: string): string {
  return name.replace(COLLECTION, "");
}

/** Filters, tests or lookups, which may carry the name of their Ansible collection. */
export class Catalogue extends Registry {
  private readonly kind: string;
  private readonly refusals: Refusals;

  constructor(kind: string, refusals: Refusals, ...tables: Builtins[]) {
    super(...tables);
    this.kind = kind;
    this.refusals = refusals;
  }

  has(name: string): boolean {
    return this.find(shortName(name)) !== undefined;
  }

  require(name: string): Invoke {
    const short = shortName(name);
    const invoke = this.find(short);
    if (invoke) return invoke;
    const refusal = Object.hasOwn(this.refusals, short) ? this.refusals[short] : undefined;
    if (!refusal) throw fault(`unknown ${this.kind} "${name}"`, didYouMean(short, this.names));
    const message = `the ${this.kind} "${name}" ${refusal.reason}, which a template may not`;
    throw new Problem({ code: "Refused", message, remedy: refusal.remedy });
  }
}

function spendIfText(item: Item | undefined): void {
  if (typeof item === "string") spendOnText(item.length);
  else if (item instanceof Verbatim) spendOnText(item.text.length);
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
    positional.forEach(spendIfText);
    const result = run(...(fits ? positional : bind(positional, keywords)));
    spendIfText(result);
    noteDerivation(positional, result);
    return result;
  };
}
