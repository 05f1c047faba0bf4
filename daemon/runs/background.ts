// Whether a job shares its nodes with others.
import { CronJob } from "../../apis/kinds/cron-job.ts";
import type { SpecOf } from "../../apis/kinds/kind.ts";
import type { Run } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import type { JobRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import type { PinReader } from "./jobs.ts";
import { mentions, REBOOT } from "./mentions.ts";

const SIDE_BY_SIDE = ["provisioning", "destroying", "discovering"];

/**
 * The Run of a CronJob or an Environment is in the background, unless it owns what it changes or
 * waits for other nodes.
 */
export async function companyOf(
  state: State,
  pins: PinReader,
  job: JobRecord,
  { cronJob: cronJobName, reason }: SpecOf<typeof Run>,
): Promise<JobRecord["company"]> {
  const book = await pins.book(job);
  const cronJob = cronJobName && state.world.find(CronJob, book.namespace, cronJobName);
  const schedule = cronJob ? specIn(CronJob, cronJob) : undefined;
  if (schedule?.exclusive || (await mentions(state.blobs, book, REBOOT))) return "exclusive";
  if (job.isGang || specIn(TaskBook, { body: book }).mode !== "manual") return undefined;
  if (SIDE_BY_SIDE.includes(reason) || schedule?.overlap === "allow") return "overlapping";
  return schedule && "background";
}
