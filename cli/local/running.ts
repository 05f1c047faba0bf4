import { Config } from "../../apis/kinds/config.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { generatedName } from "../../apis/object.ts";
import type { NodeReport } from "../../apis/report.ts";
import type { Value } from "../../apis/values/value.ts";
import type { Submission } from "../../client/client.ts";
import type { RunOptions } from "../../engine/engine.ts";
import { submittedTaskBook } from "../../engine/from-objects.ts";
import type { Job } from "../../engine/job.ts";
import { bookIdOf } from "../../engine/ownership/model.ts";
import type { LocalOptions } from "../options.ts";
import type { RunOutputOptions } from "../output/run-printer.ts";
import { warn } from "../output/terminal.ts";
import { workLocally } from "./session.ts";
import { ofKind, StandIn } from "./stand-in.ts";

/** Runs or plans the continuous TaskBooks of a submission on this host, in their order. */
export function runLocally(
  submission: Submission,
  options: RunOutputOptions & LocalOptions & { force?: boolean },
  isPlan: boolean,
): Promise<void> {
  const jobs = jobsOf(submission, isPlan);
  const order = jobs.map(({ taskBook }) => bookIdOf(taskBook));
  return workLocally(options, isPlan, (engine) =>
    jobs.map((job, index) => {
      // One that is yet to run may give up what it had claimed, and meets this one's claims if not.
      const isRival = (taskBook: string): boolean => order.indexOf(taskBook) < index;
      const successors = jobs.slice(index + 1).map(({ taskBook }) => taskBook.spec.value);
      const whole = { ...job, isRival, successors, series: "local", isAsked: options.force };
      const { namespace, name: taskBook } = job.taskBook;
      const perform = async (given: RunOptions): Promise<NodeReport> =>
        (await engine.run(whole, given)).report;
      return { name: job.run, namespace, taskBook, perform };
    }),
  );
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
