import { Run } from "../../apis/kinds/run.ts";
import { TaskBook, type Condition, type TaskBookStatus } from "../../apis/kinds/task-book.ts";
import { referenceTo } from "../../apis/object.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { putObject } from "../objects/edits.ts";
import { notHeldOff } from "../runs/assignments.ts";
import { currentlyApplied, targetsOf } from "../runs/jobs.ts";
import { jobId, newRun, runStatus, splitId, unfinishedNodes } from "../runs/run-records.ts";
import { referenceOf, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { groupOf, nameOf } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Controller, Leadership } from "./controller.ts";
import { isListening } from "./jobs.ts";

const WILL_KEPT_MS = 30 * 24 * 3_600_000;

/** Runs each continuous TaskBook where its inputs changed. Keys are `namespace/name`. */
export function taskBooksController(leadership: Leadership): Controller {
  const { state, gossip } = leadership;
  const { cache } = state;
  const stored = (): string[] =>
    cache.objects.rows(`${TaskBook.name}/`).map(({ id }) => jobId(referenceOf(id)));
  const keys = (): string[] => [
    ...stored(),
    ...cache.applied.groupNames(),
    ...cache.wills.rows().map(({ id }) => id),
  ];

  return {
    name: "taskBooks",
    keys,
    watch: (enqueue) => {
      const enqueueAll = (): void => stored().forEach(enqueue);
      return [
        // Any change set may have changed a Variable, a label or a group.
        cache.head.subscribe(() => keys().forEach(enqueue)),
        cache.nodes.subscribe(enqueueAll),
        gossip.subscribe(enqueueAll),
        cache.applied.subscribe((id) => enqueue(groupOf(id))),
        cache.statuses.subscribe((id) => {
          const { kind, namespace } = referenceOf(id);
          const run = kind === Run.name ? cache.objects.get(id) : undefined;
          if (run) enqueue(`${namespace}/${specIn(Run, run).taskBook}`);
        }),
      ];
    },
    reconcile: async (key) => {
      const { namespace, name } = splitId(key);
      const taskBook = state.world.find(TaskBook, namespace, name);
      await forgetDepartedNodes(leadership, key, taskBook);
      const current = state.world.find(TaskBook, namespace, name);
      if (current) await converge(leadership, key, current);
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
  for (const { id } of departed) await leadership.write([], [cache.applied.remove(id)]);
}

async function converge(
  leadership: Leadership,
  key: string,
  taskBook: ObjectRecord,
): Promise<void> {
  const { state } = leadership;
  const { cache, world } = state;
  const id = `${TaskBook.name}/${key}`;
  const busy = nodesInRuns(state, key);
  if (busy === "unknown") return;

  const targets = targetsOf(world, taskBook);
  const idle = targets.filter((node) => !busy.has(node));
  const applied = new Map(
    idle.map((node) => [node, currentlyApplied(cache, world, taskBook, node)]),
  );
  const stale = idle.filter((node) => !applied.get(node) && isListening(leadership, node));
  const due = notHeldOff(cache, world, taskBook, stale);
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
    conditions: [readiness(nodes, { running, partial, heldOff }, mode)],
    orphans: records.reduce((sum, { orphans = 0 }) => sum + orphans, 0) || undefined,
    overridden: overrides === undefined ? undefined : [...decodeMap(overrides).keys()],
    nodes,
  });

  if (due.length > 0 && mode === "continuous") {
    // The status is guarded and written with the Run, so that a late copy cannot make a second.
    const guards = [cache.objects.unchanged(id), cache.statuses.unchanged(id)];
    const run = await putObject(
      state,
      newRun(cache, taskBook, { reason: "inputsChanged", nodes: due }),
    );
    return leadership.write(guards, [run, cache.statuses.put(id, statusWith(due.length))]);
  }

  // While a run goes on, its nodes' reports are not worth a write each.
  const before = cache.statuses.get(id) as TaskBookStatus | undefined;
  if (busy.size > 0 && before?.observedGeneration === taskBook.metadata.generation) return;
  await leadership.setStatus(id, statusWith(busy.size));
}

/** The nodes that runs of this TaskBook still wait for; unknown while one has yet to start. */
function nodesInRuns({ cache, runsByTaskBook }: State, key: string): Set<string> | "unknown" {
  const nodes = new Set<string>();
  for (const { value } of runsByTaskBook.rows(key)) {
    const status = runStatus(cache, referenceTo(value));
    if (!status) return "unknown";
    const job = status.phase === "running" && cache.jobs.row(jobId(referenceTo(value)));
    if (job) for (const node of unfinishedNodes(cache, job)) nodes.add(node);
  }
  return nodes;
}

function readiness(
  nodes: TaskBookStatus["nodes"],
  { running, partial, heldOff }: Record<"running" | "partial" | "heldOff", number>,
  mode: string,
): Condition {
  const { targeted, converged, failed } = nodes;
  const condition = (isReady: boolean, reason: string, message: string): Condition => ({
    type: "Ready",
    status: isReady ? "True" : "False",
    reason,
    message,
  });

  if (failed > 0) return condition(false, "Failed", `failed on ${failed} of ${targeted} nodes`);
  if (running > 0) return condition(false, "Running", "a run is under way");
  if (heldOff > 0) {
    const message = `reverted on ${heldOff} of ${targeted} nodes, and held off until it changes`;
    return condition(false, "HeldOff", message);
  }
  if (targeted === 0) return condition(true, "NoNodes", "its target matches no nodes");
  if (mode === "manual") return condition(true, "Manual", "it runs only when asked");
  if (converged === targeted) return condition(true, "Converged", "every node is up to date");
  if (partial > 0) {
    return condition(
      false,
      "Partial",
      `steps were left out by their tags on ${partial} of ${targeted} nodes`,
    );
  }
  return condition(false, "Waiting", `${targeted - converged} of ${targeted} nodes are away`);
}
