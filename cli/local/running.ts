import { Config } from "../../apis/kinds/config.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { generatedName } from "../../apis/object.ts";
import type { RunReport } from "../../apis/report.ts";
import type { Value } from "../../apis/values/value.ts";
import type { Submission } from "../../client/client.ts";
import { lockFolder } from "../../daemon/home/lock.ts";
import { Engine } from "../../engine/engine.ts";
import { submittedTaskBook } from "../../engine/from-objects.ts";
import type { Job } from "../../engine/job.ts";
import { MODULES } from "../../modules/index.ts";
import { stateFolder } from "../options.ts";
import { RunPrinter, type RunOutputOptions } from "../output/run-printer.ts";
import { warn } from "../output/terminal.ts";
import { NODE, ofKind, StandIn } from "./stand-in.ts";

/** Runs or plans the continuous TaskBooks of a submission on this host, in their order. */
export async function runLocally(
  submission: Submission,
  options: RunOutputOptions & { stateDir?: string },
  isPlan: boolean,
): Promise<void> {
  const jobs = jobsOf(submission, isPlan);
  const folder = options.stateDir ?? stateFolder("local");
  const unlock = isPlan ? undefined : await lockFolder(folder);
  const engine = new Engine({ modules: MODULES, stateFolder: folder });
  const printer = await RunPrinter.open(options, isPlan);
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);

  const runs: RunReport[] = [];
  try {
    for (const job of jobs) runs.push(await runJob(engine, job, printer, interruption.signal));
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    printer.close();
    await engine.close();
    unlock?.();
  }
  await printer.finish(runs);
}

async function runJob(
  engine: Engine,
  job: Job,
  printer: RunPrinter,
  signal: AbortSignal,
): Promise<RunReport> {
  const { name: taskBook, namespace } = job.taskBook;
  const about = { run: job.run, taskBook, node: NODE };
  const { report } = await engine.run(job, {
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
  return { name: job.run, namespace, taskBook, status, nodes: { [NODE]: report } };
}

function jobsOf(submission: Submission, isPlan: boolean): Job[] {
  const { objects, contents = new Map<string, Uint8Array>(), vars, tags, skipTags } = submission;
  const [config] = ofKind(objects, Config);
  const { stepTimeout } = Config.spec.parse(config?.spec ?? new Map()).runs;
  const taskBooks = ofKind(objects, TaskBook).filter(
    (book) => specOf(TaskBook, book).mode === "continuous",
  );
  if (taskBooks.length === 0) warn("these files hold no continuous TaskBook, so nothing runs");

  return taskBooks.map((taskBook) => {
    const { name, namespace = "" } = taskBook.metadata;
    const standIn = new StandIn(objects, namespace, specOf(TaskBook, taskBook).target);
    return {
      run: generatedName(name),
      isPlan,
      taskBook: submittedTaskBook(taskBook, contents),
      inputs: standIn.inputs(vars ?? new Map<string, Value>()),
      stepTimeoutMs: stepTimeout,
      tags,
      skipTags,
    };
  });
}
