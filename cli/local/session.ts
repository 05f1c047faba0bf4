import type { NodeReport, RunReport } from "../../apis/report.ts";
import { lockFolder } from "../../daemon/home/lock.ts";
import { Engine, type RunOptions } from "../../engine/engine.ts";
import { MODULES } from "../../modules/index.ts";
import { stateFolder, type LocalOptions } from "../options.ts";
import { RunPrinter, type RunOutputOptions } from "../output/run-printer.ts";
import { NODE } from "./stand-in.ts";

/** One run on this host. */
export interface Work extends Pick<RunReport, "name" | "namespace" | "taskBook"> {
  perform(options: RunOptions): Promise<NodeReport>;
}

export function localFolder({ stateDir }: LocalOptions): string {
  return stateDir ?? stateFolder("local");
}

/** Does some runs in turn, with the state folder to itself unless they are plans, and shows them. */
export async function workLocally(
  options: RunOutputOptions & LocalOptions,
  isPlan: boolean,
  workOf: (engine: Engine) => Iterable<Work> | AsyncIterable<Work>,
): Promise<void> {
  const folder = localFolder(options);
  const unlock = isPlan ? undefined : await lockFolder(folder);
  const engine = new Engine({ modules: MODULES, stateFolder: folder });
  const printer = await RunPrinter.open(options, isPlan);
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);

  const runs: RunReport[] = [];
  try {
    for await (const work of workOf(engine))
      runs.push(await show(work, printer, interruption.signal));
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    printer.close();
    await engine.close();
    unlock?.();
  }
  await printer.finish(runs);
}

async function show(work: Work, printer: RunPrinter, signal: AbortSignal): Promise<RunReport> {
  const { name, namespace, taskBook } = work;
  const about = { run: name, taskBook, node: NODE };
  const report = await work.perform({
    signal,
    onProgress: ({ step: currentStep, ...counts }) =>
      printer.update({
        ...about,
        currentStep,
        report: { status: "running", ...counts, steps: [] },
      }),
  });
  printer.update({ ...about, currentStep: "", report });
  const status = report.status === "succeeded" ? "succeeded" : "failed";
  return { name, namespace, taskBook, status, nodes: { [NODE]: report } };
}
