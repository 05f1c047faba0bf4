// Python's `literal_eval`, for the text that Ansible hands to it.
import { hasCode } from "../../../apis/problem.ts";
import { spend } from "../runtime/budget.ts";
import { keyIn } from "../runtime/expect.ts";
import { type Item, tuple } from "../runtime/item.ts";
import { DEFAULT_DIALECT } from "../syntax/dialect.ts";
import { ExpressionParser } from "../syntax/expression-parser.ts";
import { Lexer } from "../syntax/lexer.ts";
import type { Expr } from "../syntax/tree.ts";

const ORIGIN = { at: undefined, isFile: false };

/** Undefined for text that spells no list, map or boolean. */
export function readLiteral(text: string): Item | undefined {
  if (text === "True" || text === "False") return text === "True";
  if (!/^[[{]/.test(text)) return undefined;
  spend(text.length);
  try {
    const lexer = new Lexer(text, ORIGIN, DEFAULT_DIALECT).scanExpression();
    const parser = new ExpressionParser(lexer, ORIGIN);
    const node = parser.parseExpression();
    parser.advanceAfterVariableEnd();
    return itemOf(node);
  } catch (error) {
    if (hasCode(error, "Template")) return undefined;
    throw error;
  }
}

function itemOf(node: Expr): Item | undefined {
  switch (node.typename) {
    case "Literal":
      return node.value;
    case "Symbol":
      return node.value === "null" ? null : undefined;
    case "Neg": {
      const number = itemOf(node.target);
      return typeof number === "bigint" || typeof number === "number" ? -number : undefined;
    }
    case "List":
    case "Tuple": {
      const items = node.items.map(itemOf);
      if (!items.every((item) => item !== undefined)) return undefined;
      return node.typename === "List" ? items : tuple(items);
    }
    case "Dict":
      return mapOf(node.entries);
    default:
      return undefined;
  }
}

function mapOf(entries: [Expr, Expr][]): Item | undefined {
  const map = new Map<string, Item>();
  for (const [keyNode, valueNode] of entries) {
    const [key, value] = [keyIn(itemOf(keyNode) ?? []), itemOf(valueNode)];
    if (key === undefined || value === undefined) return undefined;
    map.set(key, value);
  }
  return map;
}
