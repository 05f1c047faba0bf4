// JMESPath, read straight into closures. The libraries for it work on plain objects and doubles,
// which would reorder keys such as "10", round large integers and print 2.0 as 2.
import { compare, equals } from "../python/compare.ts";
import { readJson } from "../python/json.ts";
import { repr } from "../python/print.ts";
import { getSlice } from "../runtime/access.ts";
import { spend } from "../runtime/budget.ts";
import { asDict, asText } from "../runtime/expect.ts";
import { Callable, isMapping, isTruthy, type Item, readFrom } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { callFunction, typeOf } from "./functions.ts";

type Query = (current: Item) => Item;

const quotedBy = (mark: string): string => String.raw`${mark}(?:[^${mark}\\]|\\[^])*${mark}`;
const TOKEN = new RegExp(
  String.raw`[A-Za-z_]\w*|-?\d+|${["'", '"', "`"].map(quotedBy).join("|")}|\[[?\]]|\|\||&&|[<>=!]=|\S`,
  "g",
);
const ORDERINGS: Partial<Record<string, (order: number) => boolean>> = {
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

/** How tightly a token holds on to what is left of it. */
const BINDING = { pipe: 1, comparison: 5, flatten: 9, star: 20, filter: 21, dot: 40, not: 45 };
const BINDINGS = new Map([
  ["|", BINDING.pipe],
  ["||", 2],
  ["&&", 3],
  ...["==", "!=", ...Object.keys(ORDERINGS)].map((sign) => [sign, BINDING.comparison] as const),
  ["[]", BINDING.flatten],
  ["[?", BINDING.filter],
  [".", BINDING.dot],
  ["[", 55],
]);

const CURRENT: Query = (current) => current;

export function compileQuery(source: string): Query {
  return new Parser(source).parse();
}

/** Unlike in a template, zero is true. */
function holds(item: Item): boolean {
  return typeOf(item) === "number" || isTruthy(item);
}

function listIn(item: Item): Item[] | null {
  return typeOf(item) === "array" && Array.isArray(item) ? item : null;
}

function field(name: string): Query {
  return (current) => (isMapping(current) ? (readFrom(current, name) ?? null) : null);
}

function ordered(a: Item, b: Item, test: (order: number) => boolean): Item {
  const isOrdered = (item: Item): boolean => ["number", "string"].includes(typeOf(item));
  return isOrdered(a) && isOrdered(b) ? test(compare(a, b)) : null;
}

function areEqual(a: Item, b: Item): boolean {
  return typeOf(a) === typeOf(b) && equals(a, b);
}

class Parser {
  private readonly source: string;
  private readonly tokens: string[] = [];
  private index = 0;

  constructor(source: string) {
    this.source = source;
    for (const [token] of source.matchAll(TOKEN)) {
      spend(10);
      if (/^['"`]$/.test(token)) this.refuse(token);
      this.tokens.push(token);
    }
  }

  parse(): Query {
    const query = this.expression(0);
    this.expect("");
    return query;
  }

  private expression(floor: number): Query {
    let query = this.start(this.take());
    while ((BINDINGS.get(this.next) ?? 0) > floor) query = this.extend(query, this.take());
    return (current) => {
      spend(1);
      return query(current);
    };
  }

  private start(token: string): Query {
    if (token.startsWith('"') || /^[A-Za-z_]/.test(token)) {
      return this.skip("(") ? this.call(token) : field(this.nameIn(token));
    }
    if (/^['`]/.test(token)) {
      const value = literalOf(token);
      return () => value;
    }
    switch (token) {
      case "@":
        return CURRENT;
      case "!": {
        const operand = this.expression(BINDING.not);
        return (current) => !holds(operand(current));
      }
      case "&": {
        const operand = this.expression(0);
        return () => new Callable(([item = null]) => operand(item));
      }
      case "(": {
        const inner = this.expression(0);
        this.expect(")");
        return inner;
      }
      case "*":
        return this.eachValue(CURRENT, BINDING.star);
      case "{":
        return this.map();
      case "[": {
        const isAll = this.next === "*" && this.tokens[this.index + 1] === "]";
        return isAll || /^[-\d:]/.test(this.next) ? this.subscript(CURRENT) : this.list();
      }
      case "[]":
      case "[?":
        return this.extend(CURRENT, token);
      default:
        return this.refuse(token);
    }
  }

  private extend(left: Query, token: string): Query {
    if (token === "[") return this.subscript(left);
    if (token === "[]") {
      const flatten = (item: Item): Item =>
        listIn(item)?.flatMap((part) => listIn(part) ?? [part]) ?? null;
      return this.project((current) => flatten(left(current)), BINDING.flatten);
    }
    if (token === "[?") {
      const test = this.expression(0);
      this.expect("]");
      const kept: Query = (current) =>
        listIn(left(current))?.filter((item) => holds(test(item))) ?? null;
      return this.project(kept, BINDING.filter);
    }
    if (token === "." && this.skip("*")) return this.eachValue(left, BINDING.dot);

    const binding = BINDINGS.get(token) ?? 0;
    const right = token === "." ? this.afterDot(binding) : this.expression(binding);
    const ordering = ORDERINGS[token];
    return (current) => {
      spend(1);
      const first = left(current);
      if (token === "." || token === "|") return right(first);
      if (token === "||" || token === "&&") {
        return holds(first) === (token === "||") ? first : right(current);
      }
      if (ordering) return ordered(first, right(current), ordering);
      return areEqual(first, right(current)) === (token === "==");
    };
  }

  private afterDot(floor: number): Query {
    if (this.skip("[")) return this.list();
    if (this.skip("{")) return this.map();
    return /^[A-Za-z_"*]/.test(this.next) ? this.expression(floor) : this.refuse(this.next);
  }

  /** Applies what follows to each item of the list, and drops the results that are null. */
  private project(list: Query, floor: number): Query {
    let each = CURRENT;
    if (this.skip(".")) each = this.afterDot(floor);
    else if (this.next === "[" || this.next === "[?") each = this.expression(floor);
    return (current) => {
      const items = listIn(list(current));
      spend(items?.length ?? 1);
      return items?.map((item) => each(item)).filter((item) => item !== null) ?? null;
    };
  }

  private eachValue(left: Query, floor: number): Query {
    const valuesOf = (item: Item): Item => (isMapping(item) ? [...asDict(item).values()] : null);
    return this.project((current) => valuesOf(left(current)), floor);
  }

  private subscript(left: Query): Query {
    if (this.skip("*")) {
      this.expect("]");
      return this.project(left, BINDING.star);
    }
    const bound = (): bigint | null => (/^-?\d/.test(this.next) ? BigInt(this.take()) : null);
    const bounds = [bound()];
    while (bounds.length < 3 && this.skip(":")) bounds.push(bound());
    this.expect("]");
    if (bounds.length === 1)
      return (current) => listIn(left(current))?.at(Number(bounds[0])) ?? null;
    return this.project((current) => {
      const list = listIn(left(current));
      return list && getSlice(list, bounds);
    }, BINDING.star);
  }

  private list(): Query {
    const parts = this.separated("]", () => this.expression(0));
    return (current) => (current === null ? null : parts.map((part) => part(current)));
  }

  private map(): Query {
    const entries = this.separated("}", () => {
      const name = this.nameIn(this.take());
      this.expect(":");
      return [name, this.expression(0)] as const;
    });
    return (current) =>
      current === null ? null : new Map(entries.map(([name, part]) => [name, part(current)]));
  }

  private call(name: string): Query {
    const args = this.skip(")") ? [] : this.separated(")", () => this.expression(0));
    return (current) =>
      callFunction(
        name,
        args.map((argument) => argument(current)),
      );
  }

  private separated<T>(closing: string, parseItem: () => T): T[] {
    const items = [parseItem()];
    while (this.skip(",")) items.push(parseItem());
    this.expect(closing);
    return items;
  }

  private nameIn(token: string): string {
    if (token.startsWith('"')) return asText(readJson(token));
    return /^[A-Za-z_]/.test(token) ? token : this.refuse(token);
  }

  /** Empty at the end. */
  private get next(): string {
    return this.tokens[this.index] ?? "";
  }

  private take(): string {
    return this.tokens[this.index++] ?? "";
  }

  private skip(token: string): boolean {
    return this.next === token && this.take() === token;
  }

  private expect(token: string): void {
    if (!this.skip(token)) this.refuse(this.next);
  }

  private refuse(token: string): never {
    const reason = token === "" ? "ends too soon" : `has an unexpected ${repr(token)}`;
    const remedy = "Write it in JMESPath, with 'text' in single quotes and `1` in backticks.";
    throw fault(`the query ${repr(this.source)} ${reason}`, remedy);
  }
}

function literalOf(token: string): Item {
  const mark = token.charAt(0);
  const body = token.slice(1, -1).replaceAll(`\\${mark}`, mark);
  if (mark === "'") return body;
  // Between backticks, what is not JSON is taken for text.
  try {
    return readJson(body);
  } catch {
    return readJson(`"${body.trimStart()}"`);
  }
}
