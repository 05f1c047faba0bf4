import { Event } from "../../apis/kinds/event.ts";
import { isOfFunction } from "../../apis/kinds/function.ts";
import { kindNamed, allKinds } from "../../apis/kinds/index.ts";
import { Repository } from "../../apis/kinds/repository.ts";
import { Run } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { DEFAULT_NAMESPACE, describeReference, referenceTo } from "../../apis/object.ts";
import { SYSTEM_NAMESPACE, type Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { ACCESS_KINDS, lacksAdministrator } from "../access/administrator.ts";
import { idOf, inventoryOf, keyOf, withOrigin } from "../git/inventory.ts";
import { exposeGossipKey } from "../identity/gossip-keys.ts";
import { isFinished, jobId } from "../runs/run-records.ts";
import { belongingsOf } from "../services/holds.ts";
import { objectId } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { nameOf } from "../state/table.ts";
import { specIn, type World } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import { notFound } from "./admission.ts";
import { putObject, removeObject } from "./edits.ts";
import { reasonToKeep } from "./holds.ts";

/** What the cluster recorded by itself goes with its namespace. What people wrote does not. */
const HISTORY_KINDS = [Run, Event];

/** The writes that delete these objects. Throws if one is absent or must stay. */
export async function deletionOf(
  state: State,
  world: World,
  references: readonly Reference[],
): Promise<Operation[]> {
  const belongings = references.flatMap((it) => belongingsOf(world, it)).map(referenceTo);
  const doomed = new Map(
    [...references, ...belongings].map((reference) => [objectId(reference), reference]),
  );
  for (const reference of references) {
    const kind = kindNamed(reference.kind);
    if (!world.find(kind, reference.namespace, reference.name)) {
      throw notFound(reference, world.list(kind, reference.namespace));
    }
    if (reference.kind === "Node") await refuseNeededPeer(state, world, reference, doomed);
    if (reference.kind !== "Namespace") continue;

    refuseNamespaceInUse(world, reference, doomed);
    refuseNamespaceWithStates(state, reference);
    for (const record of HISTORY_KINDS.flatMap((history) => world.list(history, reference.name))) {
      doomed.set(objectId(referenceTo(record)), referenceTo(record));
    }
  }

  const removals = [...doomed.values()].flatMap((reference) => {
    if (reference.kind === "Run" && !isFinished(state.cache, reference)) {
      throw refusal(reference, "it has not ended", "Wait for it to end.");
    }
    const removal = removeObject(state.cache, reference);
    if (reference.kind === TaskBook.name) return [...removal, willOf(state, world, reference)];
    return reference.kind === "Node" ? [...removal, ...forgetNode(state, reference.name)] : removal;
  });
  refuseLastAdministrator(state, world, references);
  refuseWhatIsNeeded(state, world, [...references, ...belongings]);
  const hasNode = references.some(({ kind }) => kind === "Node");
  const exposure = hasNode ? exposeGossipKey(state.cache) : [];
  return [...removals, ...exposure, ...(await releaseOf(state, doomed))];
}

function refuseLastAdministrator(
  { cache }: State,
  world: World,
  references: readonly Reference[],
): void {
  const records = references
    .filter(({ kind }) => ACCESS_KINDS.includes(kind))
    .flatMap((reference) => cache.objects.get(objectId(reference)) ?? []);
  const problem = records.length > 0 && lacksAdministrator(world.with([], records));
  if (problem) throw new Problem(problem);
}

function refuseWhatIsNeeded(
  { cache }: State,
  world: World,
  references: readonly Reference[],
): void {
  const records = references.flatMap((reference) => cache.objects.get(objectId(reference)) ?? []);
  const remaining = world.with([], records);
  for (const record of records) {
    const need = reasonToKeep(cache, remaining, record);
    if (need) throw refusal(referenceTo(record), need.reason, need.remedy);
  }
}

/** What a deleted Repository held stays, as if it had been applied by hand. */
async function releaseOf(state: State, doomed: Map<string, Reference>): Promise<Operation[]> {
  const repositories = [...doomed.values()].filter(({ kind }) => kind === Repository.name);
  const held = repositories.flatMap((it) => inventoryOf(state.cache, keyOf(it)));
  const operations: Operation[] = [];
  for (const record of held.filter((it) => !doomed.has(idOf(it)))) {
    operations.push(await putObject(state, withOrigin(record, undefined, undefined)));
  }
  return operations;
}

function forgetNode({ cache }: State, name: string): Operation[] {
  const { nodes, heralds, beacons, capacities, drains, hostings } = cache;
  const rows = [nodes, heralds, beacons, capacities, drains].map((table) => table.remove(name));
  const hosted = hostings.rows().filter(({ id }) => nameOf(id) === name);
  return [
    ...rows,
    ...hosted.map(({ id }) => hostings.remove(id)),
    cache.partings.removeGroup(name),
  ];
}

/** A node that has been away may have an older `prune`, so it goes by this. */
function willOf({ cache }: State, world: World, reference: Reference): Operation {
  const taskBook = world.find(TaskBook, reference.namespace, reference.name);
  const { mode, prune } = taskBook ? specIn(TaskBook, taskBook) : {};
  return mode === "continuous" && prune === "all"
    ? cache.wills.put(jobId(reference), { deletedAt: new Date().toISOString() })
    : cache.wills.remove(jobId(reference));
}

function refuseNamespaceInUse(
  world: World,
  namespace: Reference,
  doomed: Map<string, unknown>,
): void {
  if (namespace.name === DEFAULT_NAMESPACE || namespace.name === SYSTEM_NAMESPACE) {
    throw refusal(namespace, "it always exists", "Delete the objects in it instead.");
  }
  const resident = allKinds()
    .filter((kind) => !HISTORY_KINDS.some((history) => history === kind))
    .flatMap((kind) => world.list(kind, namespace.name))
    .filter((record) => !isOfFunction(record))
    .map(referenceTo)
    .find((reference) => !doomed.has(objectId(reference)));
  if (resident) {
    const reason = `it still holds ${resident.kind} "${resident.name}"`;
    throw refusal(namespace, reason, "Delete the objects in it first.");
  }
}

/** A later namespace of that name would have them, with their secrets. */
function refuseNamespaceWithStates({ cache }: State, namespace: Reference): void {
  const [first] = cache.tofuStates.inGroup(namespace.name);
  if (!first) return;
  const reason = `it still holds the OpenTofu state "${nameOf(first.id)}"`;
  throw refusal(namespace, reason, 'Destroy what that has, or use "tend opentofu forget".');
}

async function refuseNeededPeer(
  state: State,
  world: World,
  node: Reference,
  doomed: Map<string, unknown>,
): Promise<void> {
  const peers = world.controlPeers.map(({ name }) => name);
  if (!peers.includes(node.name)) return;

  const remedy = `Use "tend node remove ${node.name}", which takes its vote first.`;
  const { members } = await state.store.status();
  if (members.some(({ name, isLearner }) => name === node.name && !isLearner)) {
    throw refusal(node, "it is a voting member of the store", remedy);
  }
  if (peers.every((name) => doomed.has(objectId({ ...node, name })))) {
    throw refusal(node, "no control peer would be left", "Promote another node first.");
  }
}

function refusal(reference: Reference, reason: string, remedy: string): Problem {
  const message = `${describeReference(reference)} cannot be deleted: ${reason}`;
  return new Problem({ code: "Refused", message, remedy });
}
