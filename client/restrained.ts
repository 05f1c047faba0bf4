// Pauses and slots are no part of an object, but are shown with those that they concern.
import { referenceTo, type TendObject } from "../apis/object.ts";
import type { Restraints, Slot } from "../apis/restraints.ts";
import { mapFromPlain } from "../apis/values/plain.ts";

export interface Restrained extends TendObject {
  restraints?: Restraints;
}

/** These hold no slots. */
const PAUSABLE = ["CronJob", "Trigger"];

const HOLDS: Record<string, ((slot: Slot, object: TendObject) => boolean) | undefined> = {
  Node: (slot, { metadata }) => slot.node === metadata.name,
  NodeGroup: (slot, { status }) => [status?.get("members")].flat().includes(slot.node),
  TaskBook: (slot, { metadata }) =>
    slot.namespace === metadata.namespace && slot.taskBook === metadata.name,
  Run: (slot, { metadata }) => slot.namespace === metadata.namespace && slot.run === metadata.name,
};

export function mayBeRestrained({ kind }: { kind: string }): boolean {
  return HOLDS[kind] !== undefined || PAUSABLE.includes(kind);
}

/** Each object gets its own, which its status also has as `pause` and `slots`. */
export async function withRestraints(
  client: { restraints(): Promise<Restraints> },
  objects: TendObject[],
): Promise<Restrained[]> {
  if (!objects.some(mayBeRestrained)) return objects;
  const all = await client.restraints();
  return objects.map((object) => {
    const { kind, namespace, name } = referenceTo(object);
    const pauses = all.pauses.filter(
      (it) => it.kind === kind && it.namespace === namespace && it.name === name,
    );
    const slots = all.slots.filter((slot) => HOLDS[kind]?.(slot, object));
    if (pauses.length + slots.length === 0) return object;

    const pause = pauses.map(({ reason, by, until }) => ({ reason, by, until }))[0];
    const added = mapFromPlain({ pause, slots: slots.length > 0 ? slots : undefined });
    const status = new Map([...(object.status ?? []), ...added]);
    return { ...object, status, restraints: { pauses, slots } };
  });
}
