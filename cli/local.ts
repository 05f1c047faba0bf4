import { Fleet } from "../apis/fleet.ts";
import { Config } from "../apis/kinds/config.ts";
import { NodeGroup } from "../apis/kinds/node-group.ts";
import { TaskBook } from "../apis/kinds/task-book.ts";
import { Variable } from "../apis/kinds/variable.ts";
import { specOf } from "../apis/manifests/spec.ts";
import { generatedName, type TendObject } from "../apis/object.ts";
import type { RunReport } from "../apis/report.ts";
import type { Submission } from "../client/client.ts";
import { lockFolder } from "../daemon/home/lock.ts";
import { Engine } from "../engine/engine.ts";
import { inputsOf, submittedTaskBook } from "../engine/from-objects.ts";
import type { Job } from "../engine/job.ts";
import { MODULES } from "../modules/index.ts";
import { stateFolder } from "./options.ts";
import { RunPrinter, type RunOutputOptions } from "./output/run-printer.ts";
import { warn } from "./output/terminal.ts";

const NODE = "local";

/** Runs or plans the continuous TaskBooks of a submission on this host, in their order. */
export async function runLocally(
  submission: Required<Submission>,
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

function jobsOf({ objects, contents, vars }: Required<Submission>, isPlan: boolean): Job[] {
  const ofKind = ({ name }: { name: string }): TendObject[] =>
    objects.filter(({ kind }) => kind === name);
  const [config] = ofKind(Config);
  const { stepTimeout } = Config.spec.parse(config?.spec ?? new Map()).runs;
  const taskBooks = ofKind(TaskBook).filter((book) => specOf(TaskBook, book).mode === "continuous");
  if (taskBooks.length === 0) warn("these files hold no continuous TaskBook, so nothing runs");

  return taskBooks.map((taskBook) => {
    const { name, namespace } = taskBook.metadata;
    const variables = ofKind(Variable).filter(({ metadata }) => metadata.namespace === namespace);
    return {
      run: generatedName(name),
      isPlan,
      taskBook: submittedTaskBook(taskBook, contents),
      inputs: inputsOf(fleetFor(taskBook, ofKind(NodeGroup)), NODE, variables, vars),
      stepTimeoutMs: stepTimeout,
    };
  });
}

/**
 * This host stands in for a node that the TaskBook targets: it is in the groups that the target
 * names, and has the labels that their selectors ask for. So it gets those nodes' Variables.
 */
function fleetFor(taskBook: TendObject, groupObjects: TendObject[]): Fleet {
  const { groups: targeted = [], selector = [] } = specOf(TaskBook, taskBook).target ?? {};
  const groups = new Map(
    groupObjects.map((group) => [group.metadata.name, specOf(NodeGroup, group)]),
  );
  const requirements = [
    ...selector,
    ...targeted.flatMap((name) => groups.get(name)?.selector ?? []),
  ];
  const labels = Object.fromEntries(
    requirements
      .filter(({ values, isNegated }) => !isNegated && values?.length === 1)
      .map(({ key, values }) => [key, values?.[0] ?? ""]),
  );
  for (const name of targeted) groups.set(name, { nodes: [NODE] });
  return Fleet.withGroups([{ name: NODE, address: "127.0.0.1", labels }], [...groups]);
}
