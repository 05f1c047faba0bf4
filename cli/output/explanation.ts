import { printJson } from "../../apis/manifests/print.ts";
import { formatLocation } from "../../apis/problem.ts";
import type { Value } from "../../apis/values/value.ts";
import type { Definition, Explanation } from "../../apis/variables/definitions.ts";
import { formatTable } from "./table.ts";
import { colors, harmless, oneLine } from "./terminal.ts";

const WIDEST_VALUE = 48;

/** What `-o json` prints. */
export function explanationData({ definitions, ...rest }: Explanation): object {
  const withStanding = (...standings: Definition["standing"][]): Definition[] =>
    definitions.filter(({ standing }) => standings.includes(standing));
  return {
    ...rest,
    winner: withStanding("wins")[0],
    losers: withStanding("ties", "overridden"),
    unused: withStanding("unused"),
  };
}

export function formatExplanation(explanation: Explanation): string[] {
  const { variable, node, taskBook, value, definitions } = explanation;
  const where = taskBook === undefined ? `on ${node}` : `on ${node}, in TaskBook ${taskBook}`;
  const shown = value === undefined ? "has no value" : `is ${harmless(printJson(value))}`;
  const headline = `${colors.bold(variable)} ${colors.dim(`(${where})`)} ${shown}`;
  if (definitions.length === 0) return [headline];
  const header = ["", "FROM", "WRITTEN AS", "AT", "WHY"];
  return [headline, "", ...formatTable(header, definitions.map(rowOf))];
}

function rowOf({ standing, kind, name, value, isComputed, at, reason }: Definition): string[] {
  const paint = { wins: colors.green, ties: colors.red, overridden: String, unused: colors.dim };
  return [
    paint[standing](standing),
    kind === "--var" ? `--var of TaskBook ${name}` : `${kind} ${name}`,
    isComputed ? `computed: ${brief(value)}` : brief(value),
    at ? oneLine(formatLocation(at)) : "",
    reason,
  ];
}

function brief(value: Value): string {
  const text = oneLine(printJson(value));
  return text.length > WIDEST_VALUE ? `${text.slice(0, WIDEST_VALUE - 3)}...` : text;
}
