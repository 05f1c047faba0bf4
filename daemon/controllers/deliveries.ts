import { Trigger } from "../../apis/kinds/trigger.ts";
import { tell } from "../automation/cron-round.ts";
import { callFunction } from "../automation/function-call.ts";
import type { DeliveryRecord } from "../automation/records.ts";
import { triggerEvent } from "../automation/trigger-news.ts";
import { callWebhook, type Failure } from "../automation/webhook-call.ts";
import type { ObjectRecord } from "../state/records.ts";
import { groupOf, nameOf, type Row } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import type { Controller, Leadership } from "./controller.ts";

/** These come to about four minutes. */
const MOST_ATTEMPTS = 9;
const FIRST_PAUSE_MS = 1000;

interface Attempt {
  delivery: string;
  /** Absent while the call is under way. */
  outcome?: { failure: Failure | undefined };
}

/** Makes the calls of Triggers and CronJobs: each one's in order, and none waits for another's. */
export function deliveriesController(leadership: Leadership): Controller {
  const { state, peer, term } = leadership;
  const { cache } = state;
  const { objects, statuses, deliveries } = cache;
  const attempts = new Map<string, Attempt>();
  const restingUntil = new Map<string, number>();
  let wake: (key: string) => void = () => undefined;

  function begin(key: string, starter: ObjectRecord, { id, value }: Row<DeliveryRecord>): void {
    const attempt: Attempt = { delivery: id };
    attempts.set(key, attempt);
    const call = { id: nameOf(id), event: value.event };
    const calling =
      value.function === undefined
        ? callWebhook(peer, { ...call, trigger: starter }, term.signal)
        : callFunction(leadership, starter, { ...call, name: value.function });
    void calling.then((failure) => {
      attempt.outcome = { failure };
      wake(key);
    });
  }

  async function record(
    key: string,
    starter: ObjectRecord,
    { id, value }: Row<DeliveryRecord>,
    failure: Failure | undefined,
  ): Promise<void> {
    const tried = value.attempts + 1;
    const isOver = !failure || failure.isFinal || tried >= MOST_ATTEMPTS;
    const news = newsOf(starter, { id, value }, failure?.reason, isOver);
    await leadership.write(
      [deliveries.unchanged(id), ...(news.status ? [statuses.unchanged(key)] : [])],
      [
        isOver ? deliveries.remove(id) : deliveries.put(id, { ...value, attempts: tried }),
        ...(news.status ? [statuses.put(key, { ...statuses.get(key), ...news.status })] : []),
        ...news.events,
      ],
    );
    if (!isOver) restingUntil.set(key, performance.now() + FIRST_PAUSE_MS * 2 ** value.attempts);
  }

  function newsOf(
    starter: ObjectRecord,
    { id, value }: Pick<Row<DeliveryRecord>, "id" | "value">,
    problem: string | undefined,
    isOver: boolean,
  ): { status?: object; events: Operation[] } {
    const hasFailed = isOver && problem !== undefined;
    if (starter.kind === Trigger.name) {
      const events = hasFailed ? [triggerEvent(cache, starter, "failed", value, problem)] : [];
      return { status: problem === undefined ? undefined : { problem }, events };
    }
    const due = Number.parseInt(nameOf(id));
    return {
      status: isOver ? { lastResult: hasFailed ? "failed" : "succeeded" } : undefined,
      events: hasFailed ? tell(state, starter, "failed", due, `as ${problem}`) : [],
    };
  }

  return {
    name: "deliveries",
    keys: () => deliveries.groupNames(),
    watch: (enqueue) => {
      wake = enqueue;
      return [deliveries.subscribe((id) => enqueue(groupOf(id)))];
    },
    reconcile: async (key) => {
      const attempt = attempts.get(key);
      if (attempt && !attempt.outcome) return undefined;
      const starter = objects.get(key);
      const tried = attempt && deliveries.row(attempt.delivery);
      if (starter && tried) await record(key, starter, tried, attempt.outcome?.failure);
      attempts.delete(key);

      const restMs = (restingUntil.get(key) ?? 0) - performance.now();
      if (restMs > 0) return restMs;
      restingUntil.delete(key);
      const [next] = deliveries.inGroup(key).sort((a, b) => (a.id < b.id ? -1 : 1));
      if (!next) return undefined;
      const isWanted = starter && (next.value.function ?? specIn(Trigger, starter).webhook);
      if (isWanted) begin(key, starter, next);
      else await leadership.write([], [deliveries.remove(next.id)]);
      return undefined;
    },
  };
}
