import { inDependencyOrder, reachedFrom } from "../../apis/dependencies.ts";
import { Config } from "../../apis/kinds/config.ts";
import {
  dependenciesOf,
  forerunnersOf,
  precedentsOf,
  rolloutOf,
  TaskBook,
} from "../../apis/kinds/task-book.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { generatedName, referenceTo, type TendObject } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { noSteps, type NodeReport } from "../../apis/report.ts";
import type { Value } from "../../apis/values/value.ts";
import type { Submission } from "../../client/client.ts";
import { splitId } from "../../daemon/state/records.ts";
import type { RunOptions } from "../../engine/engine.ts";
import { submittedTaskBook } from "../../engine/from-objects.ts";
import type { Job } from "../../engine/job.ts";
import { bookIdOf } from "../../engine/ownership/model.ts";
import type { LocalOptions } from "../options.ts";
import type { RunOutputOptions } from "../output/run-printer.ts";
import { warn } from "../output/terminal.ts";
import { LocalInventory } from "./inventory.ts";
import { localSecrets, type ViewsByNamespace } from "./secrets.ts";
import { localFolder, workLocally } from "./session.ts";
import { NODE, ofKind, StandIn } from "./stand-in.ts";

interface Setting {
  secrets: ViewsByNamespace;
  inventory: LocalInventory | undefined;
  isPlan: boolean;
}

/** Runs or plans the continuous TaskBooks of a submission on this host, in their order but for `dependsOn` and `after`. */
export function runLocally(
  submission: Submission,
  options: RunOutputOptions & LocalOptions & { force?: boolean; node?: string },
  isPlan: boolean,
): Promise<void> {
  const inventory = LocalInventory.of(submission.objects, options.node);
  const failed = new Set<string>();
  return workLocally(options, isPlan, async function* (engine) {
    // Values are generated only now, when no other run can be doing so.
    const secrets = await localSecrets(submission.objects, localFolder(options), { isPlan });
    const jobs = jobsOf(submission, { secrets, inventory, isPlan });
    const order = jobs.map(({ taskBook }) => bookIdOf(taskBook));
    for (const [index, job] of jobs.entries()) {
      // One that is yet to run may give up what it had claimed, and meets this one's claims if not.
      const isRival = (taskBook: string): boolean => order.indexOf(taskBook) < index;
      const successors = jobs.slice(index + 1).map(({ taskBook }) => taskBook.spec.value);
      const whole = { ...job, isRival, successors, series: "local", isAsked: options.force };
      const { namespace, name: taskBook, spec } = job.taskBook;
      const id = bookIdOf(job.taskBook);
      const unmet = unmetBy(job, failed);
      const perform = async (given: RunOptions): Promise<NodeReport> => {
        const report =
          unmet === undefined ? (await engine.run(whole, given)).report : leftOut(unmet);
        if (report.status !== "succeeded") failed.add(id);
        return report;
      };
      yield { name: job.run, namespace, taskBook, perform };

      const hasFailed = failed.has(id) && unmet === undefined && !isPlan;
      if (!hasFailed || rolloutOf(spec.value)?.onFailure !== "revert") continue;
      const run = generatedName(`${taskBook}-revert`);
      const revert = { run, taskBook: id, reverts: job.run, stepTimeoutMs: job.stepTimeoutMs };
      yield { name: run, namespace, taskBook, perform: (given) => engine.revert(revert, given) };
    }
  });
}

function unmetBy({ taskBook, after = [] }: Job, failed: Set<string>): ProblemData | undefined {
  const { namespace, spec } = taskBook;
  const remedy = "Put that right first.";
  const dependency = dependenciesOf(spec.value).find((name) =>
    failed.has(bookIdOf({ namespace, name })),
  );
  if (dependency !== undefined) {
    const message = `it depends on the TaskBook ${dependency}, which has failed here`;
    return { code: "Conflict", message, remedy };
  }
  const forerunner = after.find((id) => failed.has(id));
  if (forerunner === undefined) return undefined;
  const message = `it comes after the TaskBook ${splitId(forerunner).name}, which has failed here`;
  return { code: "LeftOut", message, remedy };
}

function leftOut(problem: ProblemData): NodeReport {
  return { status: "untouched", ...noSteps(), problem, steps: [] };
}

function jobsOf(submission: Submission, { secrets, inventory, isPlan }: Setting): Job[] {
  const { objects, contents = new Map<string, Uint8Array>(), vars, tags, skipTags } = submission;
  const [config] = ofKind(objects, Config);
  const { stepTimeout } = Config.spec.parse(config?.spec ?? new Map()).runs;
  const taskBooks = ofKind(objects, TaskBook).filter(
    (book) => specOf(TaskBook, book).mode === "continuous",
  );
  if (taskBooks.length === 0) warn("these files hold no continuous TaskBook, so nothing runs");

  if (inventory && inventory.chosen === undefined) {
    warn(
      "these files are for several nodes, so each TaskBook runs as its first; choose one with --node",
    );
  }

  const nodeOf = (book: TendObject): string | undefined =>
    inventory ? inventory.nodeFor(specOf(TaskBook, book).target) : NODE;
  if (taskBooks.length > 0 && !taskBooks.some(nodeOf))
    warn("no TaskBook targets this node, so nothing runs");
  const ordered = inDependencyOrder(taskBooks, (book) => ({
    ...referenceTo(book),
    dependsOn: precedentsOf(book.spec),
  }));
  return ordered.filter(nodeOf).map((taskBook) => {
    const { name, namespace = "" } = taskBook.metadata;
    const standIn = new StandIn(objects, namespace, specOf(TaskBook, taskBook).target, inventory);
    // One that is for other nodes has left nothing here.
    const absent = ordered.filter((it) => !nodeOf(it)).map((it) => bookIdOf(referenceTo(it)));
    return {
      run: generatedName(name),
      isPlan,
      taskBook: submittedTaskBook(taskBook, contents),
      inputs: standIn.inputs(vars ?? new Map<string, Value>(), secrets.get(namespace)),
      after: forerunnersAmong(objects, taskBook)
        .map((it) => bookIdOf({ namespace, name: it }))
        .filter((id) => !absent.includes(id)),
      stepTimeoutMs: stepTimeout,
      tags,
      skipTags,
    };
  });
}

function forerunnersAmong(objects: readonly TendObject[], taskBook: TendObject): string[] {
  const named = new Map(
    ofKind(objects, TaskBook)
      .filter(({ metadata }) => metadata.namespace === taskBook.metadata.namespace)
      .map(({ metadata, spec }) => [metadata.name, forerunnersOf(spec)]),
  );
  return reachedFrom(forerunnersOf(taskBook.spec), (name) => named.get(name) ?? []);
}
