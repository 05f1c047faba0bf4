import type { ProblemData } from "../../apis/problem.ts";
import { hasEnded, type NodeReport, type RunReport } from "../../apis/report.ts";
import type { NodeUpdate, RunUpdate } from "../../client/follow.ts";
import { EXIT } from "../exit.ts";
import type { Format } from "../options.ts";
import { changeData, formatChange, type ObjectChange } from "./changes.ts";
import { print } from "./data.ts";
import type { LiveProgress } from "./live.ts";
import { formatPlan } from "./plan-text.ts";
import { reportProblems } from "./problems.ts";
import {
  formatNode,
  formatUntouched,
  formatVerdict,
  paintDiff,
  type RunStyle,
} from "./run-text.ts";
import { indent, isLive, oneLine, remark, say, warn } from "./terminal.ts";

export interface RunOutputOptions {
  output: Format;
  local?: boolean;
  diff?: boolean;
  verbose?: boolean;
  /** For a plan: whether changes show in the exit status. */
  exitCode?: boolean;
  /** What to say of a run that has no nodes. */
  withoutNodes?: string;
  /** Whether the command shows what the nodes did in a way of its own. */
  isQuiet?: boolean;
}

/** Shows runs as they go, and at the end prints their document and sets the exit status. */
export class RunPrinter {
  private readonly options: RunOutputOptions;
  private readonly style: RunStyle;
  private readonly live: LiveProgress | undefined;
  private readonly finished = new Set<string>();
  private readonly announced = new Map<string, RunUpdate>();
  private changes: ObjectChange[] | undefined;
  private extras: object = {};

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

  get isPlan(): boolean {
    return this.style.isPlan;
  }

  /** Adds fields to the document that `-o json` prints. */
  include(extras: object): void {
    this.extras = extras;
  }

  showChanges(changes: ObjectChange[]): void {
    this.changes = [...(this.changes ?? []), ...changes];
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
    // Untouched nodes are listed together, with the reason.
    if (this.isPlan || this.options.isQuiet || report.status === "untouched") return;
    say(formatNode(taskBook, node, report, this.style));
  };

  /** Says why nothing seems to happen, on standard error so that it is seen with `-o json` too. */
  readonly updateRun = (update: RunUpdate): void => {
    const { run, batches } = update;
    const before = this.announced.get(run);
    this.announced.set(run, update);
    const isNewBatch = batches && batches.opened > (before?.batches?.opened ?? 0);
    const awaited = awaitedBy(update);
    const isNewWait = awaited !== undefined && awaited !== awaitedBy(before);
    if (isNewBatch || isNewWait) this.live?.clear();
    if (isNewBatch && this.options.output === "text") {
      say(`run ${run} is at batch ${batches.opened} of ${batches.all}`);
    }
    if (isNewWait) remark(`run ${run} waits for ${oneLine(awaited)}`);
  };

  /** Leaves the terminal as it was found. */
  close(): void {
    this.live?.stop();
  }

  /** `isExplained` says that a node's problem has been shown already. */
  async finish(runs: RunReport[], isExplained?: (report: NodeReport) => boolean): Promise<void> {
    this.close();
    const { isPlan } = this.style;
    if (isPlan && this.options.output === "text") {
      for (const run of runs) for (const line of formatPlan(run, this.style)) say(line);
    }
    const problems = runs.flatMap((run) => problemsOf(run, isExplained));
    if (problems.length > 0) reportProblems(problems);
    for (const { taskBook, status, nodes } of runs) {
      const isEmpty = status === "succeeded" && Object.keys(nodes).length === 0;
      if (isEmpty) warn(this.options.withoutNodes ?? `the target of ${taskBook} matches no nodes`);
    }

    const verdictOf = (run: RunReport): string =>
      hasEnded(run.status) ? formatVerdict(run, isPlan) : `run ${run.name} started`;
    const data = { ...this.extras, objects: this.changes?.map(changeData), runs };
    await print(this.options.output, data, () => [
      ...runs.flatMap(formatUntouched),
      ...runs.map(verdictOf),
    ]);
    this.setExitStatus(runs);
  }

  setExitStatus(runs: RunReport[]): void {
    const hasFailed = runs.some(({ status }) => status === "failed" || status === "cancelled");
    if (hasFailed) process.exitCode = EXIT.failed;
    else if (this.options.exitCode && this.foundChanges(runs)) process.exitCode = EXIT.changesFound;
  }

  private foundChanges(runs: RunReport[]): boolean {
    const nodes = runs.flatMap((run) => Object.values(run.nodes));
    const editsObjects = this.changes?.some(({ action }) => action !== "unchanged") ?? false;
    return editsObjects || nodes.some(({ changed, unknown }) => changed + unknown > 0);
  }
}

function awaitedBy(update: RunUpdate | undefined): string | undefined {
  const { waitingFor, revertedBy } = update ?? {};
  return revertedBy === undefined ? waitingFor : `${revertedBy} to take it back`;
}

/** Nodes that failed alike are reported once. */
export function problemsOf(
  run: RunReport,
  isExplained?: (report: NodeReport) => boolean,
): ProblemData[] {
  const alike = new Map<string, { problem: ProblemData; nodes: string[] }>();
  for (const [node, report] of Object.entries(run.nodes)) {
    const { problem } = report;
    if (!problem || report.status === "untouched" || isExplained?.(report)) continue;
    const key = JSON.stringify(problem);
    alike.set(key, { problem, nodes: [...(alike.get(key)?.nodes ?? []), node] });
  }
  const problems = [...alike.values()].map(({ problem, nodes }) => {
    if (problem.code === "Unreachable" || nodes.join() === "local") return problem;
    return { ...problem, message: `on ${nodes.join(", ")}: ${problem.message}` };
  });
  return run.problem ? [...problems, run.problem] : problems;
}
