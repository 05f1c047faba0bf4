// Jinja's expressions. `or`, `and`, `not`, `**` and signs are nunjucks' own; the levels between
// them are replaced, because its precedence differs from Jinja's.
import { readDigits } from "../runtime/budget.ts";
import { TokenParser } from "./token-parser.ts";
import {
  type Application,
  type Arguments,
  type Arithmetic,
  type Comparison,
  type Expr,
  positionOf,
} from "./tree.ts";

/** From loosest to tightest. */
const LEVELS: Partial<Record<string, Arithmetic>>[] = [
  { "+": "Add", "-": "Sub" },
  { "~": "Concat" },
  { "*": "Mul", "/": "Div", "//": "FloorDiv", "%": "Mod" },
];
const COMPARISONS: Comparison[] = ["==", "!=", "<", "<=", ">", ">="];
const CONSTANTS = new Map([
  ["true", true],
  ["True", true],
  ["false", false],
  ["False", false],
  ["none", null],
  ["None", null],
]);

export class ExpressionParser extends TokenParser {
  /** Every name read so far, in order. */
  protected readonly mentioned: string[] = [];
  /** Every name given a value so far. */
  private readonly bound = new Set<string>();

  /** Hears of an atom, and of each access, call, filter and test of it, as soon as that is read. */
  protected onOperand?(node: Expr): void;

  protected expectNewName(): string {
    if (CONSTANTS.has(this.next.value)) this.expected("a name");
    const name = this.expectName();
    this.bound.add(name);
    return name;
  }

  /** An expression, or a tuple without brackets. */
  override parseExpression(): Expr {
    return this.parseTuple(() => this.parseInlineIf());
  }

  protected parseTuple(parseItem: () => Expr): Expr {
    const first = parseItem();
    if (!this.isAt("operator", ",")) return first;

    const items = [first];
    while (this.skipOperator(",") && !this.isAtTagEnd && !this.isAt("operator", ")")) {
      items.push(parseItem());
    }
    return { typename: "Tuple", items, ...positionOf(first) };
  }

  protected override parseInlineIf(): Expr {
    return this.nested(() => {
      let body = this.parseOr();
      while (this.skipSymbol("if")) {
        const cond = this.parseOr();
        const otherwise = this.skipSymbol("else") ? this.parseInlineIf() : null;
        body = { typename: "InlineIf", cond, body, else_: otherwise, ...positionOf(body) };
      }
      return body;
    });
  }

  /** All comparisons, which chain: `a < b in c`. */
  protected override parseIn(): Expr {
    const first = this.parseArithmetic(0);
    const rest: [Comparison, Expr][] = [];
    for (let operator = this.skipComparison(); operator; operator = this.skipComparison()) {
      rest.push([operator, this.parseArithmetic(0)]);
    }
    return rest.length === 0 ? first : { typename: "Compare", first, rest, ...positionOf(first) };
  }

  private skipComparison(): Comparison | undefined {
    if (this.next.type === "operator") return COMPARISONS.find((sign) => this.skipOperator(sign));
    if (this.skipSymbol("in")) return "in";
    if (!this.isFollowedBy("symbol", "in") || !this.skipSymbol("not")) return undefined;
    this.nextToken();
    return "not in";
  }

  private parseArithmetic(level: number): Expr {
    const operators = LEVELS[level];
    if (!operators) return this.parsePow();

    let left = this.parseArithmetic(level + 1);
    while (true) {
      const token = this.next;
      const typename = token.type === "operator" ? operators[token.value] : undefined;
      if (!typename) return left;
      this.nextToken();
      left = { typename, left, right: this.parseArithmetic(level + 1), ...positionOf(token) };
    }
  }

  protected override parsePrimary(): Expr {
    return this.parsePostfix(this.parseAtom());
  }

  private parseAtom(): Expr {
    const { type, value, lineno, colno } = this.next;
    const at = { lineno, colno };
    if (this.skip("symbol")) {
      const constant = CONSTANTS.get(value);
      if (constant !== undefined) return { typename: "Literal", value: constant, ...at };
      this.mentioned.push(value);
      return { typename: "Symbol", value, ...at };
    }
    if (this.skip("int") || this.skip("float")) {
      const digits = value.replaceAll("_", "");
      return {
        typename: "Literal",
        value: type === "int" ? readDigits(digits) : Number(digits),
        ...at,
      };
    }
    if (type === "string") {
      let text = "";
      for (let part = this.next; this.skip("string"); part = this.next) text += part.value;
      return { typename: "Literal", value: text, ...at };
    }

    if (this.skipOperator("(")) {
      if (this.skipOperator(")")) return { typename: "Tuple", items: [], ...at };
      const inner = this.parseExpression();
      this.expectOperator(")");
      return inner;
    }
    if (this.skipOperator("[")) {
      const items = this.parseSeparated("]", () => this.parseInlineIf());
      return { typename: "List", items, ...at };
    }
    if (this.isAt("operator", "{") && !this.isFollowedBy("operator", "{")) {
      this.nextToken();
      return {
        typename: "Dict",
        entries: this.parseSeparated("}", () => this.parseEntry()),
        ...at,
      };
    }
    return this.expected("an expression");
  }

  private parseEntry(): [Expr, Expr] {
    const key = this.parseInlineIf();
    this.expectOperator(":");
    return [key, this.parseInlineIf()];
  }

  protected override parsePostfix(start: Expr): Expr {
    let target = start;
    while (true) {
      this.onOperand?.(target);
      if (this.skipOperator(".")) target = this.parseAttribute(target);
      else if (this.skipOperator("[")) target = this.parseSubscript(target);
      else if (this.isAt("operator", "(")) target = this.parseCallOf(target);
      else return target;
    }
  }

  private parseAttribute(target: Expr): Expr {
    const at = positionOf(this.next);
    if (this.next.type === "int") {
      return { typename: "Subscript", target, key: this.parseAtom(), ...at };
    }
    return { typename: "Attribute", target, name: this.expectName(), ...at };
  }

  private parseSubscript(target: Expr): Expr {
    const at = positionOf(this.next);
    const bounds = [this.isAt("operator", ":") ? null : this.parseInlineIf()];
    while (bounds.length < 3 && this.skipOperator(":")) {
      const isBlank = this.isAt("operator", ":") || this.isAt("operator", "]");
      bounds.push(isBlank ? null : this.parseInlineIf());
    }
    this.expectOperator("]");

    const [key] = bounds;
    if (key && bounds.length === 1) return { typename: "Subscript", target, key, ...at };
    return { typename: "Slice", target, bounds, ...at };
  }

  private parseCallOf(callee: Expr): Expr {
    const isGlobal = callee.typename === "Symbol" && !this.bound.has(callee.value);
    return {
      typename: "Call",
      callee,
      args: this.parseArguments(),
      isGlobal,
      ...positionOf(callee),
    };
  }

  /** Reads `(...)` if it is there. */
  private parseArguments(): Arguments {
    const args: Arguments = { positional: [], keywords: [] };
    if (this.skipOperator("(")) this.parseSeparated(")", () => this.parseArgument(args));
    return args;
  }

  private parseArgument(args: Arguments): void {
    if (!args.spreadKeywords && this.skipOperator("**")) {
      args.spreadKeywords = this.parseInlineIf();
    } else if (!args.spread && this.skipOperator("*")) {
      args.spread = this.parseInlineIf();
    } else if (this.isFollowedBy("operator", "=")) {
      const name = this.expectName();
      this.nextToken();
      args.keywords.push([name, this.parseInlineIf()]);
    } else if (args.keywords.length > 0 || args.spread || args.spreadKeywords) {
      this.refuse("an argument without a name comes too late", "Put it before the named ones.");
    } else {
      args.positional.push(this.parseInlineIf());
    }
  }

  /** Filters and tests, which bind equally tightly. */
  protected override parseFilter(start: Expr): Expr {
    let input = start;
    while (true) {
      this.onOperand?.(input);
      if (this.skipOperator("|")) {
        const applied = this.parseApplication();
        input = { typename: "Filter", input, applied, ...positionOf(applied) };
      } else if (this.skipSymbol("is")) input = this.parseTest(input);
      else if (this.isAt("operator", "(")) input = this.parseCallOf(input);
      else return input;
    }
  }

  protected parseApplication(): Application {
    if (this.next.type !== "symbol") this.expected("the name of a filter or test");
    const { value: name, lineno, colno } = this.parseFilterName();
    return { name, args: this.parseArguments(), lineno, colno };
  }

  private parseTest(input: Expr): Expr {
    const isNegated = this.skipSymbol("not");
    const hasBrackets = this.isFollowedBy("operator", "(");
    const applied = this.parseApplication();
    if (!hasBrackets && this.isAtBareArgument()) applied.args.positional.push(this.parsePrimary());

    const test: Expr = { typename: "Test", input, applied, ...positionOf(applied) };
    return isNegated ? { typename: "Not", target: test, ...positionOf(applied) } : test;
  }

  /** As in `is divisibleby 3`. */
  private isAtBareArgument(): boolean {
    const { type, value } = this.next;
    if (type === "operator") return value === "[" || value === "{";
    if (type === "symbol") return !["else", "or", "and", "if", "is"].includes(value);
    return !this.isAtTagEnd;
  }
}
