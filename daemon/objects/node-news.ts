// The Events that nodes raise: which each may, and how each is made only once.
import type { RaiseRequest } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Beacon, BROKEN_EVENT } from "../../apis/kinds/beacon.ts";
import { SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { beaconsOn, idOfBeacon } from "../beacons/postings.ts";
import { assignedTo, idOfBook } from "../runs/assignments.ts";
import { splitId } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { missingNamespace } from "./admission.ts";
import { raiseEvent, type EventSpec } from "./events.ts";

const LARGEST_NEWS_CHARACTERS = 64 * 1024;
const DRIFT_TYPE = /^(drift|prune)\/[a-z]{1,20}$/;
/** A node that has been away may prune this long after a TaskBook has left it. */
const PARTING_HEARD_MS = 30 * 24 * 3_600_000;

type Subject = Pick<EventSpec, "type" | "labels"> & { namespace: string; about: [string, string] };

export async function raiseNodeNews(state: State, node: string, news: RaiseRequest): Promise<void> {
  const { summary, sender, number } = news;
  if (summary.length + news.data.length + sender.length > LARGEST_NEWS_CHARACTERS) {
    throw refusal("a node may raise only small Events");
  }
  const data = decodeMap(news.data);
  const subjectOf = news.beacon ? beaconSubject : news.network ? networkSubject : driftSubject;
  const find = (): Subject | undefined => subjectOf(state, node, news);
  // This peer may be behind the one that told the node, which would take a refusal for good.
  if (!find()) await state.sync();

  const { cache } = state;
  await state.amend(`heralds/${node}`, () => {
    const last = cache.heralds.get(node);
    if (sender !== "" && last?.sender === sender && last.number >= number) return { result: true };
    const subject = find();
    if (!subject)
      throw refusal(`${node} may raise Events only of its own Beacons, TaskBooks and Networks`);

    const { namespace, about, ...spec } = subject;
    data.set(...about);
    const event = raiseEvent(cache, namespace, { ...spec, summary, node, data });
    return {
      guards: [cache.heralds.unchanged(node)],
      operations: [event, cache.heralds.put(node, { sender, number })],
      result: true,
    };
  });
}

/** The node says only what has happened. The type and the labels are the Beacon's. */
function beaconSubject({ world }: State, node: string, news: RaiseRequest): Subject | undefined {
  const beacon = beaconsOn(world, node).find((it) => idOfBeacon(it) === news.beacon);
  if (!beacon) return undefined;
  const { event } = specIn(Beacon, beacon);
  const { name, namespace = "", labels } = beacon.metadata;
  const types = new Map([
    ["raised", event],
    ["recovered", `${event}/recovered`],
    ["broken", BROKEN_EVENT],
  ]);
  const type = types.get(news.type);
  return type === undefined ? undefined : { namespace, type, labels, about: ["beacon", name] };
}

function networkSubject({ cache }: State, node: string, news: RaiseRequest): Subject | undefined {
  const { type, network } = news;
  if (!cache.members.row(`${network}/${node}`) || !DRIFT_TYPE.test(type)) return undefined;
  return { namespace: SYSTEM_NAMESPACE, type, about: ["network", network] };
}

function driftSubject(state: State, node: string, news: RaiseRequest): Subject | undefined {
  const { cache, world } = state;
  const { type, taskBook } = news;
  const { namespace, name } = splitId(taskBook);
  const partedAt = Date.parse(cache.partings.get(`${node}/${namespace}`)?.at ?? "");
  const isItsOwn =
    cache.applied.row(`${namespace}/${name}/${node}`) !== undefined ||
    assignedTo(world, node).some((it) => idOfBook(it) === taskBook) ||
    Date.now() - partedAt < PARTING_HEARD_MS;
  const isAllowed = isItsOwn && DRIFT_TYPE.test(type) && !missingNamespace(world, namespace);
  return isAllowed ? { namespace, type, about: ["taskBook", name] } : undefined;
}

function refusal(message: string): Problem {
  return new Problem({ code: "Refused", message, remedy: "The Event is only in the node's log." });
}
