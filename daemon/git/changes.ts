// What a commit's objects would do to the stored ones.
import { describeReference, referenceTo } from "../../apis/object.ts";
import { Problem, throwIfAny } from "../../apis/problem.ts";
import { editsOfApply } from "../objects/applying.ts";
import { deletionOf } from "../objects/deletion.ts";
import { needsWriting, putObject, type Edit } from "../objects/edits.ts";
import { reasonToKeep, refuseUntimely } from "../objects/holds.ts";
import { belongingsOf } from "../services/holds.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { Tables } from "../state/tables.ts";
import type { World } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import type { Contents, Visit } from "./commit.ts";
import { idOf, inventoryOf, keyOf, withOrigin } from "./inventory.ts";
import { isStored } from "./memory.ts";
import { isAdministrators, mayPrune, trespassOf } from "./rights.ts";

const MOST_HELD_TOLD = 10;

export interface Changes {
  edits: Edit[];
  pruned: ObjectRecord[];
  /** The writes that delete those. */
  deletion: Operation[];
  /** Those that have left git and stay, as if they had been applied by hand. */
  released: ObjectRecord[];
  /** Why some that have left git are yet to be pruned, as when a Service still needs them. */
  held: string[];
  /** How many objects the Repository holds now. */
  heldBefore: number;
}

export const NO_CHANGES: Changes = {
  edits: [],
  pruned: [],
  deletion: [],
  released: [],
  held: [],
  heldBefore: 0,
};

/** Throws if any of it may not be done. */
export async function changesOf(
  { state, peer, repository }: Visit,
  world: World,
  { objects, kept }: Contents,
  commit: string,
): Promise<Changes> {
  const { cache } = state;
  const key = keyOf(referenceTo(repository));
  const stored = objects.map((object) => cache.objects.get(idOf(object)));
  const isTaken = stored.some((record) => record && isAdministrators(record, repository));
  if (isTaken || !kept.every((record) => isStored(cache, record))) throw overtaken();
  throwIfAny(objects.flatMap((object, index) => trespassOf(object, stored[index], repository)));

  const present = new Set([...objects, ...kept].map(idOf));
  const inventory = inventoryOf(cache, key);
  const dropped = inventory.filter((record) => !present.has(idOf(record)));
  const prunable = dropped.filter((record) => mayPrune(record, repository));
  const { pruned, held } = sortOut(cache, world, prunable);
  const deletion = await deletionOf(state, world, pruned.map(referenceTo));

  const remaining = world.with([], pruned);
  const edits = (await editsOfApply(remaining, objects, undefined, "", peer.secrets)).map(
    (edit) => ({
      ...edit,
      record: withOrigin(edit.record, key, edit.record.metadata.commit ?? commit),
    }),
  );
  refuseUntimely(cache, edits);
  const released = dropped.filter((record) => !mayPrune(record, repository));
  return { edits, pruned, deletion, released, held, heldBefore: inventory.length };
}

/** One that has to stay for now may keep others in turn. */
function sortOut(
  cache: Tables,
  world: World,
  prunable: ObjectRecord[],
): Pick<Changes, "pruned" | "held"> {
  const held: string[] = [];
  for (let going = prunable; ;) {
    const gone = going.flatMap((it) => [it, ...belongingsOf(world, referenceTo(it))]);
    const remaining = world.with([], gone);
    const pruned = going.filter((record) => {
      const need = reasonToKeep(cache, remaining, record);
      const subject = describeReference(referenceTo(record));
      if (need) held.push(`${subject} has left git, and stays for now: ${need.reason}`);
      return !need;
    });
    if (pruned.length === going.length) return { pruned, held: held.slice(0, MOST_HELD_TOLD) };
    going = pruned;
  }
}

export function needsApproval({ pruned, heldBefore }: Changes): boolean {
  return pruned.length * 2 > heldBefore;
}

export async function operationsOf({ state }: Visit, changes: Changes): Promise<Operation[]> {
  const isNewlyHeld = ({ record, previous }: Edit): boolean =>
    record.metadata.commit !== previous?.metadata.commit;
  const records = [
    ...changes.edits.filter((it) => needsWriting(it) || isNewlyHeld(it)).map((it) => it.record),
    ...changes.released.map((record) => withOrigin(record, undefined, undefined)),
  ];
  const operations = [...changes.deletion];
  for (const record of records) operations.push(await putObject(state, record));
  return operations;
}

export function overtaken(): Problem {
  const message = "the objects were changed while the commit was being read";
  return new Problem({ code: "Conflict", message, remedy: "Try again." });
}
