import { mayBeInSecret } from "../../apis/manifests/discretion.ts";
import { formatLocation, type Location, type ProblemData } from "../../apis/problem.ts";
import { errorColors, harmless, remark, type colors } from "./terminal.ts";

const MOST_SHOWN = 50;
const WIDEST_LINE = 160;

/** Gives the text of a file that this command has read. */
type SourceReader = (file: string) => string | undefined;

let readSource: SourceReader = () => undefined;

/** Lines are shown only from what this command sent: a file on disk may have changed since. */
export function showLinesFrom(reader: SourceReader): void {
  readSource = reader;
}

export function reportProblems(problems: readonly ProblemData[]): void {
  report(problems, { isWarning: false });
}

export function reportWarnings(warnings: readonly ProblemData[]): void {
  if (warnings.length > 0) report(warnings, { isWarning: true });
}

function report(problems: readonly ProblemData[], style: { isWarning: boolean }): void {
  const shown = problems.slice(0, MOST_SHOWN).map((it) => formatProblem(it, errorColors, style));
  if (problems.length > MOST_SHOWN) shown.push(`... and ${problems.length - MOST_SHOWN} more.`);
  remark(shown.join("\n\n"));
}

/** `FILE:LINE:COLUMN: what is wrong`, the line with a caret, and the remedy. */
export function formatProblem(
  { at, message, remedy }: ProblemData,
  paint: typeof colors,
  { isWarning } = { isWarning: false },
): string {
  const place = harmless(at ? formatLocation(at) : "tend");
  const what = harmless(message);
  const frame = at ? frameOf(at).map((line) => paint.dim(line)) : [];
  return [
    `${paint.bold(`${place}:`)} ${isWarning ? `${paint.yellow("warning:")} ${what}` : paint.red(what)}`,
    ...frame,
    `  ${harmless(remedy)}`,
  ].join("\n");
}

function frameOf({ file, line, column }: Location): string[] {
  const source = readSource(file) ?? "";
  const text = source === "" ? undefined : source.split(/\r?\n/, line)[line - 1];
  if (text === undefined || mayBeInSecret(source, line)) return [];

  const start = column > WIDEST_LINE ? column - WIDEST_LINE / 2 : 0;
  const shown = harmless(text.slice(start, start + WIDEST_LINE));
  const lead = harmless(text.slice(start, column - 1)).replace(/[^\t]/g, " ");
  return [`  ${line} | ${shown}`, `  ${" ".repeat(`${line}`.length)} | ${lead}^`];
}
