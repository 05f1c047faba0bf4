import type { ProblemData } from "../../apis/problem.ts";
import { hasEnded, type RunReport } from "../../apis/report.ts";
import type { NodeUpdate } from "../../client/follow.ts";
import { EXIT } from "../exit.ts";
import type { Format } from "../options.ts";
import { changeData, formatChange, type ObjectChange } from "./changes.ts";
import { print } from "./data.ts";
import type { LiveProgress } from "./live.ts";
import { formatPlan } from "./plan-text.ts";
import { reportProblems } from "./problems.ts";
import { formatNode, formatVerdict, paintDiff, type RunStyle } from "./run-text.ts";
import { indent, isLive, say, warn } from "./terminal.ts";

export interface RunOutputOptions {
  output: Format;
  local?: boolean;
  diff?: boolean;
  verbose?: boolean;
  /** For a plan: whether changes show in the exit status. */
  exitCode?: boolean;
}

/** Shows runs as they go, and at the end prints their document and sets the exit status. */
export class RunPrinter {
  private readonly options: RunOutputOptions;
  private readonly style: RunStyle;
  private readonly live: LiveProgress | undefined;
  private readonly finished = new Set<string>();
  private changes: ObjectChange[] | undefined;

  private constructor(options: RunOutputOptions, isPlan: boolean, live?: LiveProgress) {
    this.options = options;
    this.style = {
      isPlan,
      isLocal: options.local,
      showsDiffs: isPlan || !!options.diff,
      showsAllSteps: !!options.verbose,
    };
    this.live = live;
  }

  static async open(options: RunOutputOptions, isPlan = false): Promise<RunPrinter> {
    if (!isLive || options.output !== "text") return new RunPrinter(options, isPlan);
    const { LiveProgress } = await import("./live.ts");
    return new RunPrinter(options, isPlan, new LiveProgress(isPlan));
  }

  showChanges(changes: ObjectChange[]): void {
    this.changes = changes;
    if (this.options.output !== "text") return;
    for (const change of changes) {
      say(formatChange(change, this.style.isPlan));
      if (change.diff) say(indent(paintDiff(change.diff), 4));
    }
  }

  readonly update = (update: NodeUpdate): void => {
    const { run, taskBook, node, report } = update;
    if (!hasEnded(report.status)) return this.live?.update(update);
    // After a failover, the new peer tells everything again.
    if (this.options.output !== "text" || this.finished.has(`${run} ${node}`)) return;
    this.finished.add(`${run} ${node}`);
    this.live?.finish(update);
    // Those of a plan are shown at the end, when it is known which are alike.
    if (!this.style.isPlan) say(...formatNode(taskBook, node, report, this.style));
  };

  /** Leaves the terminal as it was found. */
  close(): void {
    this.live?.stop();
  }

  async finish(runs: RunReport[]): Promise<void> {
    this.close();
    const { isPlan } = this.style;
    if (isPlan && this.options.output === "text") {
      for (const run of runs) for (const line of formatPlan(run, this.style)) say(line);
    }
    const problems = runs.flatMap(problemsOf);
    if (problems.length > 0) reportProblems(problems);
    for (const { taskBook, status, nodes } of runs) {
      const isEmpty = status === "succeeded" && Object.keys(nodes).length === 0;
      if (isEmpty) warn(`the target of ${taskBook} matches no nodes`);
    }

    const verdictOf = (run: RunReport): string =>
      hasEnded(run.status) ? formatVerdict(run, isPlan) : `run ${run.name} started`;
    const data = { objects: this.changes?.map(changeData), runs };
    await print(this.options.output, data, () => runs.map(verdictOf));

    if (runs.some(({ status }) => status === "failed")) process.exitCode = EXIT.failed;
    else if (this.options.exitCode && this.foundChanges(runs)) process.exitCode = EXIT.changesFound;
  }

  private foundChanges(runs: RunReport[]): boolean {
    const nodes = runs.flatMap((run) => Object.values(run.nodes));
    const editsObjects = this.changes?.some(({ action }) => action !== "unchanged") ?? false;
    return editsObjects || nodes.some(({ changed, unknown }) => changed + unknown > 0);
  }
}

/** Nodes that failed alike are reported once. */
function problemsOf(run: RunReport): ProblemData[] {
  const alike = new Map<string, { problem: ProblemData; nodes: string[] }>();
  for (const [node, { problem }] of Object.entries(run.nodes)) {
    if (!problem) continue;
    const key = JSON.stringify(problem);
    alike.set(key, { problem, nodes: [...(alike.get(key)?.nodes ?? []), node] });
  }
  const problems = [...alike.values()].map(({ problem, nodes }) => {
    if (problem.code === "Unreachable" || nodes.join() === "local") return problem;
    return { ...problem, message: `on ${nodes.join(", ")}: ${problem.message}` };
  });
  return run.problem ? [run.problem, ...problems] : problems;
}
