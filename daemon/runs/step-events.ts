// However large a run, it raises one Event for all the steps that changed, and one for the failed.
import { hasCode } from "../../apis/problem.ts";
import type { StepReport } from "../../apis/report.ts";
import { raiseEvent, type EventSpec } from "../objects/events.ts";
import { parseRecord, splitId } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { nameOf } from "../state/table.ts";
import type { Operation } from "../store/store.ts";

const TOLD_OF = ["changed", "failed"] as const;
const MOST_STEPS_CHARACTERS = 32 * 1024;
const REPORTS_AT_ONCE = 16;

type Status = (typeof TOLD_OF)[number];
/** The nodes on which each step ended in one way, by its name. */
export type NodesByStep = Map<string, Set<string>>;

/** The writes of those Events, for the transaction that ends the run. */
export async function stepEventsOf(
  state: State,
  job: string,
  taskBook: string,
): Promise<Operation[]> {
  const { namespace, name: run } = splitId(job);
  const found = await stepsOf(state, job);
  return TOLD_OF.filter((status) => found[status].size > 0).map((status) =>
    raiseEvent(state.cache, namespace, stepEvent({ run, taskBook, status }, found[status])),
  );
}

export function stepEvent(
  { run, taskBook, status }: { run: string; taskBook: string; status: Status },
  found: NodesByStep,
): EventSpec {
  const all = Array.from(found, ([name, nodes]) => ({ name, nodes: [...nodes].sort() }));
  const nodes = [...new Set(all.flatMap((step) => step.nodes))].sort();
  let room = MOST_STEPS_CHARACTERS;
  const steps = all.filter(
    (step, index) => (room -= JSON.stringify(step).length) >= 0 || index === 0,
  );
  const what = all.length === 1 ? `"${all[0]?.name ?? ""}"` : `${all.length} steps`;
  const node = nodes.length === 1 ? nodes[0] : undefined;
  return {
    type: `step/${status}`,
    summary: `${what} of ${run} ${status} on ${node ?? `${nodes.length} nodes`}`,
    node,
    data: { run, taskBook, nodes, count: all.length, steps },
  };
}

async function stepsOf(state: State, job: string): Promise<Record<Status, NodesByStep>> {
  // Nodes that did alike share a report, which is read once.
  const nodesByReport = new Map<string, string[]>();
  for (const { id, value } of state.cache.results.inGroup(job)) {
    if (value.steps === undefined || value.changed + value.failed === 0) continue;
    const nodes = nodesByReport.get(value.steps) ?? [];
    nodesByReport.set(value.steps, nodes);
    nodes.push(nameOf(id));
  }

  const found: Record<Status, NodesByStep> = { changed: new Map(), failed: new Map() };
  const unread = [...nodesByReport];
  while (unread.length > 0) {
    const reports = unread
      .splice(0, REPORTS_AT_ONCE)
      .map(async ([digest, nodes]) => ({ nodes, steps: await readReport(state, digest) }));
    for (const { nodes, steps } of await Promise.all(reports)) {
      for (const { name, status } of steps) {
        if (status !== "changed" && status !== "failed") continue;
        const known = found[status].get(name) ?? new Set();
        found[status].set(name, known);
        for (const node of nodes) known.add(node);
      }
    }
  }
  return found;
}

/** A report that is lost or damaged must not keep its run from ending. */
async function readReport({ blobs }: State, digest: string): Promise<StepReport[]> {
  try {
    return parseRecord<StepReport[]>(await blobs.get(digest));
  } catch (error) {
    if (hasCode(error, "NoQuorum", "Unreachable")) throw error;
    return [];
  }
}
