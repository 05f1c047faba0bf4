// Lines the steps of all nodes up in columns. Nodes differ: a handler runs on some, a failure ends
// one early, and a step's name may hold a value of its node.
import type { NodeReport, StepReport, StepStatus } from "../../../apis/report.ts";

const STATUSES: StepStatus[] = ["changed", "unchanged", "skipped", "failed", "unknown"];

export interface NodeProgress extends NodeReport {
  currentStep?: string;
  startedAt?: string;
  endedAt?: string;
}

/** `done`: a node that is still running has been through it, and has yet to say how it went. */
export interface Cell extends Omit<StepReport, "status"> {
  status: StepStatus | "running" | "done";
}

export interface Row {
  node: string;
  report: NodeProgress;
  /** By column, with gaps. */
  cells: (Cell | undefined)[];
}

export interface Grid {
  columns: string[];
  rows: Row[];
}

interface Column {
  name: string;
}

export function layOut(
  nodes: ReadonlyMap<string, NodeProgress>,
  stepsSoFar?: ReadonlyMap<string, Cell[]>,
): Grid {
  const known = [...nodes].map(([node, report]) => {
    const steps = knownSteps(report, stepsSoFar?.get(node));
    return { node, report, steps, outline: outlineOf(node, steps) };
  });
  const columns: Column[] = [];
  const outlines = [...new Set(known.map(({ outline }) => outline))];
  const placings = outlines
    .map((outline) => ({ outline, names: outline === "" ? [] : outline.split("\0") }))
    .sort((a, b) => b.names.length - a.names.length)
    .map(({ outline, names }) => ({ outline, own: mergeInto(columns, names) }));
  const indexes = new Map(columns.map((column, index) => [column, index]));
  const places = new Map(
    placings.map(({ outline, own }) => [outline, own.map((it) => indexes.get(it) ?? 0)]),
  );

  const names = columns.map(({ name }) => name);
  const rows = known.map(({ node, report, steps, outline }) => {
    const cells: Row["cells"] = [];
    places.get(outline)?.forEach((column, index) => (cells[column] = steps[index]));
    return { node, report, cells: steps.length > 0 ? cells : countedCells(report, names) };
  });
  return { columns: names, rows };
}

function knownSteps(report: NodeProgress, soFar: Cell[] = []): Cell[] {
  return report.status === "running" ? soFar : report.steps;
}

function stepsDone(report: NodeProgress): number {
  return STATUSES.reduce((sum, status) => sum + report[status], 0);
}

function countedCells(report: NodeProgress, columns: string[]): Cell[] {
  if (report.currentStep === undefined) return [];
  const done = stepsDone(report);
  const status = STATUSES.find((it) => report[it] === done) ?? "done";
  const past = columns.slice(0, done).map((name): Cell => ({ name, status }));
  return [...past, { name: report.currentStep, status: "running" }];
}

const outlines = new WeakMap<Cell[], string>();

/** The names of the steps without that of the node, so that most nodes have the same. */
function outlineOf(node: string, steps: Cell[]): string {
  let outline = outlines.get(steps);
  if (outline === undefined) {
    // A node that is called "web" would otherwise be found in every "restart web".
    const own = new RegExp(`(?<![A-Za-z\\d])${node.replaceAll(".", "\\.")}(?![A-Za-z\\d])`, "g");
    const general = (name: string): string =>
      /\d/.test(node) ? name.replace(own, "‹node›") : name;
    outline = steps.map(({ name }) => general(name).replaceAll("\0", " ") || " ").join("\0");
    outlines.set(steps, outline);
  }
  return outline;
}

/** Gives the column of each name, in order, and adds those that are lacking. */
function mergeInto(columns: Column[], names: string[]): Column[] {
  const own = new Set(names);
  let at = 0;
  return names.map((name) => {
    let found = at;
    while (found < columns.length && columns[found]?.name !== name) found += 1;
    const next = columns[at];
    if (found < columns.length) at = found;
    else if (!next || own.has(next.name) || !isAlike(next.name, name))
      columns.splice(at, 0, { name });
    return columns[at++] as Column;
  });
}

/** Such as `file /etc/a.conf` and `file /etc/b.conf`, of one step whose path is a template. */
function isAlike(one: string, other: string): boolean {
  const stemOf = (name: string): string => name.replace(/\/\S*|\S*\d\S*/g, "");
  return stemOf(one) === stemOf(other);
}
