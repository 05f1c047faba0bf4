import { duration, fields, listOf, oneOf, oneOrMany, parsedText } from "../schema/fields.ts";
import type { Infer, Schema } from "../schema/fields.ts";
import { stepList } from "./step.ts";
import { TARGET } from "./target.ts";

/** A number of nodes, or a share of all targets. */
export type Amount = { count: number } | { percent: number };

function amount(least: 0 | 1): Schema<Amount> {
  const pattern = /^(?:\d{1,9}|\d{1,3}(?:\.\d+)?%)$/;
  const parse = (input: string): Amount | undefined => {
    const number = pattern.test(input) ? Number.parseFloat(input) : -1;
    if (number < 0 || (number === 0 && least > 0)) return undefined;
    if (!input.endsWith("%")) return { count: number };
    return number <= 100 ? { percent: number } : undefined;
  };
  const remedy = `Write a count of ${least} or more, or a share such as 25%.`;
  return parsedText("a count or a share of nodes", remedy, parse, { pattern });
}

/** A share is rounded down. */
export function amountOf(wanted: Amount, targets: number): number {
  return "count" in wanted ? wanted.count : Math.floor((wanted.percent * targets) / 100);
}

export const ROLLOUT = fields({
  order: listOf(TARGET).optional().describe("These go first, in turn. The rest follow by name."),
  batches: oneOrMany(amount(1))
    .optional()
    .describe("Their sizes, each a count or a share of all targets. The last repeats."),
  maxFailures: amount(0)
    .prefault("0")
    .describe(
      "It halts once more nodes than this have failed: a count, or a share of all targets.",
    ),
  verify: stepList().optional().describe("Steps that only read, and must pass after the handlers."),
  verifyTimeout: duration().prefault("1m").describe("How long `verify` is tried for."),
  onFailure: oneOf("halt", "revert")
    .default("halt")
    .describe("`revert` also takes the run back, on every node that it changed."),
});

export type Rollout = Infer<typeof ROLLOUT>;
