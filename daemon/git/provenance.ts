import { CronJob } from "../../apis/kinds/cron-job.ts";
import { Run, type RunStatus } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { Trigger } from "../../apis/kinds/trigger.ts";
import { referenceTo } from "../../apis/object.ts";
import { runStatus } from "../runs/run-records.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";
import { repositoryStatus } from "./inventory.ts";

type Provenance = Pick<RunStatus, "repository" | "commit" | "includes">;

/** The commits that a Run's steps are from, if it starts now. */
export function provenanceOf({ cache, world }: State, run: ObjectRecord): Provenance {
  const { reverts, retries, reason } = specIn(Run, run);
  const earlier = reverts ?? retries;
  if (earlier !== undefined) {
    const { repository, commit, includes } =
      runStatus(cache, { ...referenceTo(run), name: earlier }) ?? {};
    return { repository, commit, includes };
  }

  // A node that catches up gets an older revision than the stored one.
  const author = reason === "caughtUp" ? undefined : authorOf(world, run);
  const { repository, commit } = author?.metadata ?? {};
  const includes = author?.body.includes;
  if (repository === undefined || commit === undefined) return { includes };
  // Its Variables may be of a later commit than the one that last changed its steps.
  return { repository, commit: repositoryStatus(cache, repository)?.commit, includes };
}

/** The object in which its steps were written. */
function authorOf(world: World, run: ObjectRecord): ObjectRecord | undefined {
  const { namespace } = referenceTo(run);
  const { taskBook, steps, cronJob, triggers } = specIn(Run, run);
  const trigger = triggers?.at(-1);
  if (!steps) return world.find(TaskBook, namespace, taskBook);
  if (cronJob !== undefined) return world.find(CronJob, namespace, cronJob);
  return trigger === undefined ? run : world.find(Trigger, namespace, trigger);
}
