import { Problem } from "../../apis/problem.ts";
import { flag } from "../../apis/schema/fields.ts";
import type { Sourced } from "../../apis/values/source.ts";
import { describeType, Verbatim } from "../../apis/values/value.ts";
import { OMIT, type Context } from "../template/contract.ts";
import { compileExpression, compileTemplate, isTruthy } from "../template/index.ts";
import { notingFiles } from "./named-files.ts";
import type { Problems } from "./problems.ts";

/** Returns the text of the first clause that does not hold, or undefined if all do. */
export type Condition = (context: Context) => string | undefined;

const FLAG = flag();

export function compileCondition(
  written: Sourced | undefined,
  problems: Problems,
): Condition | undefined {
  if (!written || written.value === null) return undefined;
  const clauses = (Array.isArray(written.value) ? written.items() : [written])
    .map((clause) => problems.attempt(clause.at, () => compileClause(clause, problems)))
    .filter((clause) => clause !== undefined);
  return (context) => clauses.find((clause) => !clause.holds(context))?.text;
}

interface Clause {
  text: string;
  holds(context: Context): boolean;
}

function compileClause({ value: text, at }: Sourced, problems: Problems): Clause {
  const constant = FLAG.safeParse(text).data;
  if (constant !== undefined) return { text: String(constant), holds: () => constant };
  if (typeof text !== "string") {
    throw new Problem({
      code: "InvalidValue",
      message: `a condition is an expression, but this is ${text instanceof Verbatim ? "!unsafe text" : describeType(text)}`,
      remedy: 'Write it like `port > 1024`, and put quotes around one that holds ": ".',
    });
  }

  const compile = text.startsWith("{{") ? compileTemplate : compileExpression;
  const origin = { at, isFile: false, isCondition: true };
  const expression = notingFiles(problems, () => compile(text, origin));
  const holds = (context: Context): boolean => {
    const verdict = expression.evaluate(context);
    if (verdict !== OMIT && describeType(verdict) !== "text") return isTruthy(verdict);
    throw new Problem({
      code: "Template",
      at,
      message: `the condition \`${text}\` yields ${verdict === OMIT ? "omit" : "text"}, not true or false`,
      remedy: 'Compare it, as in `x == "yes"`, or convert it with `| bool`.',
    });
  };
  return { text, holds };
}
