// What a work node tells the cluster, and fetches from it.
import { Problem } from "../../apis/problem.ts";
import { buildOrdersOf } from "../functions/building.ts";
import { languagesOf } from "../functions/languages.ts";
import { raiseEvent, type EventSpec } from "../objects/events.ts";
import { splitId, type Body } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { assignmentsOf, rolesOf, rosterOf } from "./entry-making.ts";
import type { HostingRecord } from "./records.ts";
import type { Capacity, InstanceReport } from "./reports.ts";

const MOST_EVENTS = 20;

export async function recordCapacity(state: State, node: string, said: Capacity): Promise<void> {
  const { capacities } = state.cache;
  if (JSON.stringify(capacities.get(node)) === JSON.stringify(said)) return;
  await state.commit({ guards: [], operations: [capacities.put(node, said)] });
}

/** What it says of an instance that was never its own is left out. */
export async function recordInstances(
  state: State,
  { service, node }: { service: string; node: string },
  said: Map<string, InstanceReport>,
): Promise<void> {
  const { cache } = state;
  const id = `${service}/${node}`;
  await state.sync();
  await state.amend(`hostings/${id}`, () => {
    const before = cache.hostings.get(id)?.instances ?? {};
    const assigned = assignmentsOf(state, service, node).map(({ token }) => token);
    const own = [...said].filter(([it]) => assigned.includes(it) || Object.hasOwn(before, it));
    const instances = Object.fromEntries(own);
    const isSame = JSON.stringify(instances) === JSON.stringify(before);
    if (isSame || !rosterOf(state, service)) return { result: undefined };
    const events = newsOf({ service, node }, before, instances).map((event) =>
      raiseEvent(cache, splitId(service).namespace, event),
    );
    const write =
      own.length > 0 ? cache.hostings.put(id, { instances }) : cache.hostings.remove(id);
    return {
      guards: [cache.hostings.unchanged(id), cache.rosters.unchanged(service)],
      operations: [write, ...events.slice(0, MOST_EVENTS)],
      result: undefined,
    };
  });
}

/** Of a row of failures, only the first is news. */
function newsOf(
  { service: id, node }: { service: string; node: string },
  before: HostingRecord["instances"],
  after: HostingRecord["instances"],
): EventSpec[] {
  const { name: service } = splitId(id);
  return Object.entries(after)
    .filter(
      ([token, it]) => it.restarts > (before[token]?.restarts ?? 0) && !before[token]?.failures,
    )
    .map(([, { number: instance, reason = "it has ended" }]) => ({
      type: "instance/failed",
      summary: `instance ${instance} of ${service} failed: ${reason}`,
      node,
      data: { service, instance, reason },
    }));
}

export async function fetchFile(
  state: State,
  node: string,
  { service, digest }: { service: string; digest: string },
): Promise<Buffer> {
  const isOwn = (): boolean =>
    ownersOfFiles(state, node, service).some(({ files = {} }) =>
      Object.values(files).includes(digest),
    );
  if (!isOwn()) await state.sync();
  if (isOwn()) return state.blobs.get(digest);
  const message = `${node} has no instance with that file`;
  throw new Problem({ code: "Denied", message, remedy: "It has been moved or removed." });
}

/** Without a Service, it is a source that it is to build, or a Runtime's program. */
function ownersOfFiles(state: State, node: string, service: string): Pick<Body, "files">[] {
  if (service !== "") return assignmentsOf(state, service, node).map(({ component }) => component);
  const isWorking = rolesOf(state.world, node).includes("work");
  return isWorking ? [...buildOrdersOf(state, node), ...languagesOf(state)] : [];
}
