// What a Trigger says of itself.
import type { Condition } from "../../apis/kinds/task-book.ts";
import { Trigger, type TriggerStatus } from "../../apis/kinds/trigger.ts";
import { referenceTo } from "../../apis/object.ts";
import { raiseEvent } from "../objects/events.ts";
import { holdOf } from "../runs/hold.ts";
import type { Cache } from "../state/cache.ts";
import type { ObjectRecord, PauseRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import type { Sighting } from "./records.ts";
import { missingTaskBook, ready } from "./work.ts";

/** Stands where a user's name does in a pause. No user's name has a space. */
export const BREAKER = "its breaker";

export function triggerStatus(
  { world, cache }: State,
  trigger: ObjectRecord,
  pause: PauseRecord | undefined,
): Pick<TriggerStatus, "observedGeneration" | "conditions"> {
  const hold = holdOf(cache);
  const condition =
    (hold && ready("Paused", hold.message)) ??
    (pause && conditionOf(pause, trigger)) ??
    missingTaskBook(world, trigger, specIn(Trigger, trigger)) ??
    ready("Armed", "it waits for Events");
  return { observedGeneration: trigger.metadata.generation, conditions: [condition] };
}

export function triggerEvent(
  cache: Cache,
  trigger: ObjectRecord,
  verb: "tripped" | "failed",
  { node, chain }: Sighting,
  reason: string,
): Operation {
  const { namespace, name } = referenceTo(trigger);
  return raiseEvent(cache, namespace, {
    type: `trigger/${verb}`,
    summary: `${name} ${verb === "tripped" ? "tripped its breaker" : "could not act"}: ${reason}`,
    node,
    data: { trigger: name, triggers: [...chain, name] },
    labels: { trigger: name },
  });
}

function conditionOf({ by, until, reason }: PauseRecord, trigger: ObjectRecord): Condition {
  if (by !== BREAKER) return ready("Paused", `${by} has paused it until ${until}`);
  const remedy = `"tend resume trigger ${trigger.metadata.name}"`;
  const message = `its breaker tripped, as ${reason}; it rests until ${until}, or ${remedy}`;
  return { type: "Ready", status: "False", reason: "Tripped", message };
}
