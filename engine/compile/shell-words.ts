import type { ProblemData } from "../../apis/problem.ts";
import type { Sourced } from "../../apis/values/source.ts";
import type { Piece } from "../template/contract.ts";
import { renderScript } from "./script.ts";

/** A tag that is left open takes the rest, or each such would be searched to the end. */
const TEMPLATED_OR_QUOTED = /\{\{.*?(?:\}\}|$)|\{%.*?(?:%\}|$)|\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs;
const OPERATOR = /(?:^|\s)(&&|\|\||\||[12]?>>?|<|2>&1)(?=\s|$)/;

/** Complains of what only a shell would understand, in a command line that none reads. */
export function strayShellOperator({ value, at }: Sourced): ProblemData | undefined {
  if (typeof value !== "string" || !/[&|<>]/.test(value)) return undefined;
  const bare = value.replace(TEMPLATED_OR_QUOTED, "_");
  const [, operator] = OPERATOR.exec(bare) ?? [];
  // Braces that are left over show that an expression went on further than it seemed to.
  if (operator === undefined || /\}\}|%\}/.test(bare)) return undefined;
  return {
    code: "InvalidValue",
    at,
    message: `no shell reads this command, so "${operator}" is only an argument`,
    remedy: `Use a "shell" step or \`sh -c '...'\`. If it is meant as an argument, quote it.`,
  };
}

const PLAIN_EXPRESSION = /(\{\{[^{}]*\}\})/;

/**
 * Throws if a value stands where a script cannot take it as text. A script whose shape depends on
 * its values is left until it is rendered.
 */
export function refuseMisplacedValues({ value }: Sourced): void {
  if (typeof value !== "string" || !value.includes("{{")) return;
  if (/\{[%#]|\{\{-|-\}\}|\braw\b/.test(value)) return;
  const pieces = value
    .split(PLAIN_EXPRESSION)
    .map((text, index): Piece =>
      index % 2 === 0 ? { kind: "code", text } : { kind: "value", text: "1" },
    );
  if (!pieces.some(({ text }) => text.includes("{{"))) renderScript(pieces);
}
