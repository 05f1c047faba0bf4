// A plan as a comment on a pull request. Nothing from a manifest or a node is outside code, where it
// could be markup, a link or a mention.
import { stripVTControlCharacters } from "node:util";
import { shortCommit } from "../../apis/git-names.ts";
import { describeProblem, type ProblemData } from "../../apis/problem.ts";
import type { RunReport } from "../../apis/report.ts";
import { formatChange, type ObjectChange } from "./changes.ts";
import { counted } from "./counted.ts";
import { formatPlan } from "./plan-text.ts";
import { problemsOf } from "./run-printer.ts";
import { formatUntouched, formatVerdict } from "./run-text.ts";
import { harmless, oneLine } from "./terminal.ts";

/** GitHub takes 65,536 characters in a comment. */
const MOST_CHARACTERS = 60_000;
const LONGEST_BLOCK = 20_000;
const STYLE = { isPlan: true, showsDiffs: true, showsAllSteps: false };

interface Subject {
  repository: string;
  ref?: string;
}

export interface MarkdownPlan extends Subject {
  commit: string;
  changes: ObjectChange[];
  warnings: string[];
  runs: RunReport[];
}

export function formatMarkdownPlan(plan: MarkdownPlan): string {
  const { changes, warnings, runs } = plan;
  const objects = changes.flatMap((change) => [
    formatChange(change, true),
    change.diff?.trimEnd() ?? [],
  ]);
  const sections = [
    `${titleOf(plan)} (${shortCommit(plan.commit)})`,
    summaryOf(plan),
    ...(warnings.length > 0 ? [`#### Warnings\n\n${block(warnings.map(oneLine))}`] : []),
    ...(changes.length > 0 ? [`#### Objects\n\n${block(objects.flat(), "diff")}`] : []),
    // Failures come first, so that they are not what is cut.
    ...[...runs].sort((a, b) => Number(hasFailed(b)) - Number(hasFailed(a))).map(sectionOf),
  ];

  let characters = 0;
  const shown = sections.filter((section) => (characters += section.length + 2) <= MOST_CHARACTERS);
  const cut = sections.length - shown.length;
  return [...shown, ...(cut > 0 ? [`_${counted(cut, "more section")} did not fit._`] : [])].join(
    "\n\n",
  );
}

export function formatMarkdownRefusal(subject: Subject, problems: ProblemData[]): string {
  return [titleOf(subject), "**It cannot be planned.**", block(problems.map(describeProblem))].join(
    "\n\n",
  );
}

function titleOf({ repository, ref }: Subject): string {
  return `### Plan of ${code(repository)}${ref === undefined ? "" : ` with ${code(ref)}`}`;
}

function summaryOf({ changes, runs }: MarkdownPlan): string {
  if (changes.length === 0 && runs.length === 0) return "Nothing would change.";
  const count = (wanted: string): number =>
    changes.filter(({ action }) => action === wanted).length;
  const reports = runs.flatMap((run) => Object.entries(run.nodes));
  const total = (status: "changed" | "unknown"): number =>
    reports.reduce((sum, [, report]) => sum + report[status], 0);
  const nodes = new Set(
    reports.filter(([, it]) => it.changed + it.unknown > 0).map(([node]) => node),
  );
  const doubt = total("unknown") > 0 ? `, and ${total("unknown")} unknown,` : "";
  const failed = runs.filter(hasFailed).length;
  return [
    `Objects: ${count("created")} to create, ${count("configured")} to change, ${count("deleted")} to delete.`,
    `Steps: ${total("changed")} to change${doubt} on ${counted(nodes.size, "node")}.`,
    ...(failed > 0 ? [`**The plan failed for ${counted(failed, "TaskBook")}.**`] : []),
  ].join(" ");
}

function sectionOf(run: RunReport): string {
  // Diffs are moved to the margin, where they are coloured.
  const steps = formatPlan(run, STYLE).map((lines) => lines.replace(/^ {4}/gm, ""));
  const lines = [
    formatVerdict(run, true),
    ...problemsOf(run).map(describeProblem),
    ...formatUntouched(run),
  ];
  return `#### TaskBook ${code(run.taskBook)}\n\n${block([...lines, "", ...steps], "diff")}`;
}

function hasFailed({ status }: RunReport): boolean {
  return status !== "succeeded";
}

function block(lines: string[], language = "text"): string {
  const whole = harmless(stripVTControlCharacters(lines.join("\n")));
  const text =
    whole.length > LONGEST_BLOCK ? `${whole.slice(0, LONGEST_BLOCK)}\n(cut short)` : whole;
  // A fence is closed only by one as long, and this bounds how long that must be.
  const kept = text.replace(/`{100,}/g, (run) => `(${run.length} backticks)`);
  const fence = fenceFor(kept, 3);
  return `${fence}${language}\n${kept}\n${fence}`;
}

function code(text: string): string {
  const line = oneLine(text);
  const fence = fenceFor(line, 1);
  return line.includes("`") ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

function fenceFor(text: string, least: number): string {
  const runs = text.match(/`+/g) ?? [];
  return "`".repeat(Math.max(least, ...runs.map(({ length }) => length + 1)));
}
