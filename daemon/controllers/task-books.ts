import { Node } from "../../apis/kinds/node.ts";
import { Run } from "../../apis/kinds/run.ts";
import { TaskBook, type TaskBookStatus } from "../../apis/kinds/task-book.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { putObject } from "../objects/edits.ts";
import { idOfBook } from "../runs/assignments.ts";
import { dueAmong, unreverted, type Due } from "../runs/continuous.ts";
import { forerunnersIn } from "../runs/forerunners.ts";
import { holdOf } from "../runs/hold.ts";
import { currentlyApplied, PinReader, targetsOf } from "../runs/jobs.ts";
import { pauseOfBook } from "../runs/pauses.ts";
import { haltOf } from "../runs/rollouts.ts";
import { jobId, newRun, nodesInRuns } from "../runs/run-records.ts";
import { referenceOf, splitId, type ObjectRecord } from "../state/records.ts";
import { groupOf, nameOf } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Controller, Leadership } from "./controller.ts";
import { isListening } from "./jobs.ts";
import { paced } from "./pacing.ts";
import { readiness } from "./readiness.ts";

const WILL_KEPT_MS = 30 * 24 * 3_600_000;
const FOR_AN_OPERATOR = ["Failed", "Halted", "Paused"];

/** Runs each continuous TaskBook where its inputs changed. Keys are `namespace/name`. */
export function taskBooksController(leadership: Leadership): Controller {
  const { state, gossip } = leadership;
  const { cache } = state;
  const pins = new PinReader(state.blobs);
  const stored = (): string[] =>
    cache.objects.rows(`${TaskBook.name}/`).map(({ id }) => jobId(referenceOf(id)));
  const keys = (): string[] => [
    ...stored(),
    ...cache.applied.groupNames(),
    ...[...cache.wills.rows(), ...cache.rollouts.rows()].map(({ id }) => id),
  ];

  return {
    name: "taskBooks",
    keys,
    watch: (enqueue) => {
      const enqueueAll = (): void => stored().forEach(enqueue);
      const onNodes = paced(state, enqueueAll);
      const withDependents = (key: string): void => {
        const { namespace, name } = splitId(key);
        const books = state.world.list(TaskBook, namespace);
        const dependents = books.filter(
          (it) =>
            specIn(TaskBook, it).dependsOn?.includes(name) === true ||
            forerunnersIn(state.world, it).includes(name),
        );
        [key, ...dependents.map(idOfBook)].forEach(enqueue);
      };
      const onApplied = paced(state, withDependents);
      return [
        // Any change set may have changed a Variable, a label or a group.
        cache.head.subscribe(() => keys().forEach(enqueue)),
        cache.nodes.subscribe(() => onNodes("all")),
        gossip.subscribe(() => onNodes("all")),
        cache.pauses.subscribe(enqueueAll),
        cache.applied.subscribe((id) => onApplied(groupOf(id))),
        cache.statuses.subscribe((id) => {
          const { kind, namespace } = referenceOf(id);
          const run = kind === Run.name ? cache.objects.get(id) : undefined;
          if (run) withDependents(`${namespace}/${specIn(Run, run).taskBook}`);
        }),
      ];
    },
    reconcile: async (key) => {
      const { namespace, name } = splitId(key);
      const taskBook = state.world.find(TaskBook, namespace, name);
      await forgetDepartedNodes(leadership, key, taskBook);
      const current = state.world.find(TaskBook, namespace, name);
      if (current) await converge(leadership, pins, current);
      else if (cache.rollouts.row(key)) await leadership.write([], [cache.rollouts.remove(key)]);
      return expireWill(leadership, key);
    },
  };
}

/** A node that comes back later than this keeps what a deleted TaskBook made, as orphans. */
async function expireWill(leadership: Leadership, key: string): Promise<undefined> {
  const { wills } = leadership.state.cache;
  const deletedAt = Date.parse(wills.get(key)?.deletedAt ?? "");
  if (Date.now() - deletedAt > WILL_KEPT_MS) {
    await leadership.write([wills.unchanged(key)], [wills.remove(key)]);
  }
  return undefined;
}

/** So that a node which matches again later is run again. */
async function forgetDepartedNodes(
  leadership: Leadership,
  key: string,
  taskBook: ObjectRecord | undefined,
): Promise<void> {
  const { cache, world } = leadership.state;
  const targets = new Set(taskBook && targetsOf(world, taskBook));
  const departed = cache.applied.inGroup(key).filter(({ id }) => !targets.has(nameOf(id)));
  for (const { id } of departed) {
    const parting = `${nameOf(id)}/${splitId(key).namespace}`;
    const isMember = world.find(Node, "", nameOf(id)) !== undefined;
    const noted = isMember ? [cache.partings.put(parting, { at: new Date().toISOString() })] : [];
    await leadership.write([], [cache.applied.remove(id), ...noted]);
  }
}

async function converge(
  leadership: Leadership,
  pins: PinReader,
  taskBook: ObjectRecord,
): Promise<void> {
  const { state } = leadership;
  const { cache, world } = state;
  const key = idOfBook(taskBook);
  const id = `${TaskBook.name}/${key}`;
  const busy = nodesInRuns(state, key);
  if (busy === "unknown") return;

  const targets = targetsOf(world, taskBook);
  const idle = targets.filter((node) => !busy.has(node));
  const applied = new Map(
    idle.map((node) => [node, currentlyApplied(cache, world, taskBook, node)]),
  );
  const canReach = (node: string): boolean => isListening(leadership, node);
  const listening = idle.filter(canReach);
  const stale = listening.filter((node) => !applied.get(node));
  // The status is guarded and written with the Run, so that a late copy cannot make a second.
  const guards = [cache.objects.unchanged(id), cache.statuses.unchanged(id)];
  const hold = holdOf(cache);
  const {
    nodes: due,
    reason,
    reverts,
    obstacle,
  }: Due = hold
    ? { nodes: [], reason: "inputsChanged", obstacle: hold.message }
    : (unreverted(state, taskBook, listening) ??
      (await dueAmong(state, pins, taskBook, { stale, isListening: canReach })));
  const restraints = { halt: haltOf(state, taskBook), pause: pauseOfBook(cache, key), obstacle };
  const { overrides } = taskBook.body;
  const { mode } = specIn(TaskBook, taskBook);
  const current = [...applied.values()].filter((record) => record !== undefined);
  const records = current.filter(({ isHeldOff }) => !isHeldOff);
  const heldOff = current.length - records.length;
  const partial = records.filter(({ succeeded, isPartial }) => succeeded && isPartial).length;
  const nodes = {
    targeted: targets.length,
    converged: records.filter(({ succeeded }) => succeeded).length - partial,
    failed: records.filter(({ succeeded }) => !succeeded).length,
  };
  const statusWith = (running: number): TaskBookStatus => ({
    observedGeneration: taskBook.metadata.generation,
    conditions: [readiness(nodes, { mode, running, partial, heldOff, ...restraints })],
    orphans: records.reduce((sum, { orphans = 0 }) => sum + orphans, 0) || undefined,
    overridden: overrides === undefined ? undefined : [...decodeMap(overrides).keys()],
    nodes,
  });

  if (due.length > 0) {
    const run = await putObject(state, newRun(cache, taskBook, { reason, reverts, nodes: due }));
    return leadership.write(guards, [run, cache.statuses.put(id, statusWith(due.length))]);
  }

  const status = statusWith(busy.size);
  const before = cache.statuses.get(id) as TaskBookStatus | undefined;
  if (busy.size === 0 || isNewsDuringRun(status, before)) await leadership.setStatus(id, status);
}

/** Its nodes' reports are not worth a write each. That it needs an operator no longer, is. */
function isNewsDuringRun(status: TaskBookStatus, before: TaskBookStatus | undefined): boolean {
  if (before?.observedGeneration !== status.observedGeneration) return true;
  const [was = "", is] = [before, status].map((it) => it.conditions[0]?.reason);
  return was !== is && (is === "Paused" || FOR_AN_OPERATOR.includes(was));
}
