// Parameters whose text is more than an ordinary template.
import { Problem } from "../../apis/problem.ts";
import type { Schema } from "../../apis/schema/fields.ts";
import type { Sourced } from "../../apis/values/source.ts";
import type { Syntax } from "../module/module.ts";
import { joinWords, splitWords } from "../module/words.ts";
import { OMIT, type Context, type Piece } from "../template/contract.ts";
import { compileTemplate } from "../template/index.ts";
import type { Problems } from "./problems.ts";
import { renderScript } from "./script.ts";
import { compileText, compileValue, mayBeLoneExpression, type Evaluator } from "./value.ts";

export function compileParameter(
  written: Sourced,
  syntax: Syntax | undefined,
  schema: Schema<unknown> | undefined,
  problems: Problems,
): Evaluator {
  const { value, at } = written;
  if (typeof value !== "string" || (syntax !== "words" && syntax !== "script")) {
    return compileValue(written, problems, schema);
  }
  const template = compileText(value, at, problems);
  const assemble = syntax === "words" ? renderWords : renderScript;
  return (context) => {
    if (!template) return null;
    if (mayBeLoneExpression(value) && template.evaluate(context) === OMIT) return OMIT;
    return assemble(template.renderPieces(context));
  };
}

function renderWords(pieces: Piece[]): string {
  const words = splitWords(pieces);
  if (words) return joinWords(words);
  throw new Problem({
    code: "InvalidValue",
    message: "this command line leaves a quote open",
    remedy: 'Close the quote, or list the words in "argv".',
  });
}

/** `/srv/app/{{ name }}` with an empty name is all of `/srv/app`. */
export function refuseEmptyValues({ value, at }: Sourced, context: Context): void {
  if (typeof value !== "string") return;
  const pieces = compileTemplate(value, { at, isFile: false }).renderPieces(context);
  if (!pieces.some(({ kind, text }) => kind === "value" && text.trim() === "")) return;
  throw new Problem({
    code: "Refused",
    at,
    message: `a value in ${value} is empty, so this could remove more than was meant`,
    remedy: 'Give the variable a value, or skip the step with "when".',
  });
}
