import { CronJob } from "../../apis/kinds/cron-job.ts";
import { Run } from "../../apis/kinds/run.ts";
import { AlarmClock } from "../automation/alarm-clock.ts";
import { roundOf } from "../automation/cron-round.ts";
import { onTaskBooks } from "../automation/work.ts";
import { HOLD } from "../runs/hold.ts";
import { objectId, referenceOf } from "../state/records.ts";
import { groupOf } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Controller, Leadership } from "./controller.ts";

/** Starts the Runs of CronJobs. Keys are their ids. */
export function cronJobsController(leadership: Leadership): Controller {
  const { state } = leadership;
  const { objects, statuses, pauses } = state.cache;
  const keys = (): string[] => objects.rows(`${CronJob.name}/`).map(({ id }) => id);
  let alarms: AlarmClock | undefined;

  return {
    name: "cronJobs",
    keys,
    watch: (enqueue) => {
      alarms = new AlarmClock(enqueue);
      const onChange = (id: string): void => {
        const { kind, namespace } = referenceOf(id);
        const run = kind === Run.name ? objects.get(id) : undefined;
        const name = run && specIn(Run, run).cronJob;
        if (id === HOLD) keys().forEach(enqueue);
        if (kind === CronJob.name) enqueue(id);
        if (name !== undefined) enqueue(objectId({ kind: CronJob.name, namespace, name }));
      };
      return [
        ...[objects, statuses, pauses].map((table) => table.subscribe(onChange)),
        state.cache.deliveries.subscribe((id) => onChange(groupOf(id))),
        onTaskBooks(state.cache, CronJob, enqueue),
        () => alarms?.stop(),
      ];
    },
    reconcile: async (id) => {
      const cronJob = objects.get(id);
      if (!cronJob) {
        alarms?.set(id, undefined);
        return;
      }

      const unchanged = [objects.unchanged(id), statuses.unchanged(id), pauses.unchanged(id)];
      const { status, guards, operations, wakeAt } = await roundOf(state, cronJob, Date.now());
      if (operations.length > 0 || JSON.stringify(status) !== JSON.stringify(statuses.get(id))) {
        await leadership.write(
          [...unchanged, ...guards],
          [statuses.put(id, status), ...operations],
        );
      }
      alarms?.set(id, wakeAt);
      return undefined;
    },
  };
}
