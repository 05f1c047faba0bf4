import { Trigger } from "../../apis/kinds/trigger.ts";
import type { DeliveryRecord } from "../automation/records.ts";
import { triggerEvent } from "../automation/trigger-news.ts";
import { callWebhook, type Failure } from "../automation/webhook-call.ts";
import type { ObjectRecord } from "../state/records.ts";
import { groupOf, nameOf, type Row } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Controller, Leadership } from "./controller.ts";

/** These come to about four minutes. */
const MOST_ATTEMPTS = 9;
const FIRST_PAUSE_MS = 1000;

interface Attempt {
  delivery: string;
  /** Absent while the call is under way. */
  outcome?: { failure: Failure | undefined };
}

/** Calls the webhooks of Triggers: each Trigger's in order, and none waits for another's. */
export function deliveriesController(leadership: Leadership): Controller {
  const { state, peer, term } = leadership;
  const { cache } = state;
  const { objects, statuses, deliveries } = cache;
  const attempts = new Map<string, Attempt>();
  const restingUntil = new Map<string, number>();
  let wake: (key: string) => void = () => undefined;

  function begin(key: string, trigger: ObjectRecord, { id, value }: Row<DeliveryRecord>): void {
    const attempt: Attempt = { delivery: id };
    attempts.set(key, attempt);
    const call = { trigger, id: nameOf(id), event: value.event };
    void callWebhook(peer, call, term.signal).then((failure) => {
      attempt.outcome = { failure };
      wake(key);
    });
  }

  async function record(
    key: string,
    trigger: ObjectRecord,
    { id, value }: Row<DeliveryRecord>,
    failure: Failure | undefined,
  ): Promise<void> {
    const guards = [deliveries.unchanged(id)];
    if (!failure) return leadership.write(guards, [deliveries.remove(id)]);

    const tried = value.attempts + 1;
    const isOver = failure.isFinal || tried >= MOST_ATTEMPTS;
    const status = statuses.put(key, { ...statuses.get(key), problem: failure.reason });
    const operations = isOver
      ? [deliveries.remove(id), triggerEvent(cache, trigger, "failed", value, failure.reason)]
      : [deliveries.put(id, { ...value, attempts: tried })];
    await leadership.write([...guards, statuses.unchanged(key)], [status, ...operations]);
    if (!isOver) restingUntil.set(key, performance.now() + FIRST_PAUSE_MS * 2 ** value.attempts);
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
      const trigger = objects.get(key);
      const tried = attempt && deliveries.row(attempt.delivery);
      if (trigger && tried) await record(key, trigger, tried, attempt.outcome?.failure);
      attempts.delete(key);

      const restMs = (restingUntil.get(key) ?? 0) - performance.now();
      if (restMs > 0) return restMs;
      restingUntil.delete(key);
      const [next] = deliveries.inGroup(key).sort((a, b) => (a.id < b.id ? -1 : 1));
      if (!next) return undefined;
      if (trigger && specIn(Trigger, trigger).webhook) begin(key, trigger, next);
      else await leadership.write([], [deliveries.removeGroup(key)]);
      return undefined;
    },
  };
}
