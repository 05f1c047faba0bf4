// Turns a value, with the templates in it, into one expression.
import { isMap, textOf, type Value, Verbatim } from "../../../apis/values/value.ts";
import { hasTemplateSyntax } from "../../../engine/template/index.ts";
import type { Body, Expr, Statement } from "../../../engine/template/syntax/tree.ts";
import { Gap } from "../report.ts";
import {
  type Backslashes,
  bindingOf,
  bound,
  type Code,
  filtered,
  loose,
  needsCare,
  quote,
  tight,
} from "./code.ts";
import { edited } from "./edits.ts";
import { appliedName, literalText, soleExpressionOf } from "./shapes.ts";
import { isExpression, nodesIn, parsed, Source } from "./source.ts";
import { kindOfFilter } from "./yields.ts";

/**
 * An expression that yields a translated value. A filter or a comparison may follow it.
 * Throws a `Gap` for a template with loops or assignments.
 */
export function expressionOf(value: Value): string {
  return bound(codeOf(value, "unknown"), "tight");
}

export function codeOf(value: Value, backslashes: Backslashes): Code {
  const part = (it: Value): string => codeOf(it, backslashes).text;
  if (Array.isArray(value)) return tight(`[${value.map(part).join(", ")}]`);
  if (isMap(value)) {
    const entries = [...value].map(([key, it]) => `${quote(key, backslashes).text}: ${part(it)}`);
    return tight(`{${entries.join(", ")}}`);
  }
  if (value === null) return tight("none");
  if (typeof value === "boolean") return tight(String(value));
  if (value instanceof Verbatim) return quote(value.text, backslashes);
  if (typeof value !== "string") {
    const digits = textOf(value) ?? "";
    return digits.startsWith("-") ? filtered(digits) : tight(digits);
  }
  if (!hasTemplateSyntax(value)) return quote(value, backslashes);
  const source = parsed(() => Source.ofTemplate(value));
  if (!source) throw new Gap("a template cannot be read");
  return new Joiner(source, backslashes).whole();
}

export class Joiner {
  private readonly source: Source<Body>;
  private readonly backslashes: Backslashes;

  constructor(source: Source<Body>, backslashes: Backslashes) {
    this.source = source;
    this.backslashes = backslashes;
  }

  whole(): Code {
    const { root, text } = this.source;
    const [first, second] = root.children;
    const retyping = /^\{% set value \| (.*?) %\}.*\{% endset %\}\{\{ value \}\}\n?$/s.exec(
      text,
    )?.[1];
    if (first?.typename === "SetBlock" && second?.typename === "Output" && retyping !== undefined) {
      return filtered(`${bound(this.printed(first.body), "filtered")} | ${retyping}`);
    }
    const sole = soleExpressionOf(root);
    if (!sole) return this.printed(root);
    const code = this.expression(sole);
    const isText = (kindOfFilter(appliedName(sole, "Filter")) ?? "text") === "text";
    if (!text.endsWith("}\n") || text.endsWith("-}}\n") || !isText) return code;
    // Only text keeps the newline after it.
    const operand = bound(code, "filtered");
    return loose(`${operand} ~ '\n' if ${operand} is string else ${operand}`);
  }

  /** With its strings written for where it is going. */
  expression(node: Expr): Code {
    const { source, backslashes } = this;
    const edits = nodesIn(node)
      .filter(isExpression)
      .flatMap((part) => {
        const text = literalText(part);
        if (text === undefined || !needsCare(text) || backslashes === "kept") return [];
        return [{ ...source.spanOf(part), text: bound(quote(text, backslashes), "tight") }];
      });
    return { text: edited(source.text, edits, source.spanOf(node)), binding: bindingOf(node) };
  }

  private printed(node: Statement | null): Code {
    if (node === null) return tight("''");
    if (node.typename === "NodeList") {
      const parts = node.children.map((child) => this.printed(child));
      const [only = tight("''")] = parts;
      return parts.length > 1
        ? loose(parts.map((part) => bound(part, "filtered")).join(" ~ "))
        : only;
    }
    if (node.typename === "If") {
      const [body, cond] = [this.printed(node.body), this.expression(node.cond)];
      const otherwise = this.printed(node.else_).text;
      return loose(`${bound(body, "filtered")} if ${bound(cond, "filtered")} else ${otherwise}`);
    }
    if (node.typename !== "Output") {
      throw new Gap("a template with {% for %} or {% set %} is converted here only as a variable");
    }
    const [child] = node.children;
    return child.typename === "TemplateData"
      ? quote(child.value, this.backslashes)
      : this.expression(child);
  }
}
