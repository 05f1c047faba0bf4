// The leader's write of a roster, with all that has to go in the same transaction.
import { Service } from "../../apis/kinds/service.ts";
import { referenceTo } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { isSameSplit, type Weights } from "../../apis/traffic.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { Leadership } from "../controllers/controller.ts";
import { withOrigin } from "../git/inventory.ts";
import { editOf, putObject } from "../objects/edits.ts";
import { raiseEvent, type EventSpec } from "../objects/events.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import { specIn } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import type { Move } from "./conductor.ts";
import { failed, newsOfDeploys } from "./deploy-record.ts";
import { proposeProvisioning, runUnderWay, zoneToGrow } from "./provisioning.ts";
import type { RosterRecord } from "./records.ts";
import type { Survey } from "./survey.ts";

const MOST_EVENTS = 20;

interface Change {
  roster: RosterRecord;
  /** Writes of objects, which make it a change set. */
  objects: Operation[];
}

export async function storeRoster(
  leadership: Leadership,
  survey: Survey,
  move: Move,
): Promise<void> {
  const { state, peer, term } = leadership;
  const { cache } = state;
  const { id, service } = survey;
  const stored = cache.rosters.get(id);
  const guards = [
    cache.rosters.unchanged(id),
    cache.objects.unchanged(objectId(referenceTo(service))),
  ];
  const { roster, objects } = move.lacking
    ? await withNewNode(leadership, survey, move.roster, move.lacking)
    : await withSpecInStep(leadership, survey, move.roster);
  const news = [...newsOfDeploys(id, stored, roster), ...newsOfLosses(survey, stored)];
  const events = news
    .slice(0, MOST_EVENTS)
    .map((event) => raiseEvent(cache, referenceTo(service).namespace, event));
  const operations = [cache.rosters.put(id, roster), ...events, ...objects];
  if (objects.length === 0) return leadership.write(guards, operations);

  let isRepeat = false;
  await peer.writer.write("", () => {
    if (isRepeat) {
      const message = "the state changed while it was being reconciled";
      throw new Problem({ code: "Conflict", message, remedy: "It is reconciled again." });
    }
    isRepeat = true;
    return Promise.resolve({ guards: [term.fence, ...guards], operations, answer: {} });
  });
}

/** When `tend deploy` has moved traffic, a spec that has weights is given the new ones. */
async function withSpecInStep(
  { state }: Leadership,
  { service, roster: before }: Survey,
  roster: RosterRecord,
): Promise<Change> {
  const [last] = roster.pastDeploys;
  const hasSucceeded = last?.phase === "succeeded" && last.id === before.deploy?.id;
  if (!hasSucceeded) return { roster, objects: [] };
  const { traffic } = specIn(Service, service);
  const isBehind = traffic && !isSameSplit(traffic, roster.traffic);
  const objects = isBehind ? [await putObject(state, withTraffic(service, roster.traffic))] : [];
  return { roster: { ...roster, asked: roster.traffic }, objects };
}

function withTraffic(service: ObjectRecord, traffic: Weights): ObjectRecord {
  const spec = new Map(decodeMap(service.body.spec)).set("traffic", mapFromPlain(traffic));
  const { record } = editOf({ ...service, spec }, service);
  return withOrigin(record, service.metadata.repository, undefined);
}

async function withNewNode(
  leadership: Leadership,
  { service }: Survey,
  roster: RosterRecord,
  lacking: number,
): Promise<Change> {
  const { deploy } = roster;
  const zone = zoneToGrow(leadership.state.world, service);
  if (!deploy || !zone) return { roster, objects: [] };
  const shared = runUnderWay(leadership.state, zone);
  const started = shared
    ? { run: shared, operations: [] }
    : await proposeProvisioning(leadership, zone);
  const { name } = zone.metadata;
  if (!started) {
    const reason = `${deploy.message}; and the provision TaskBook of the Zone ${name} is missing`;
    return { roster: failed(roster, deploy, reason), objects: [] };
  }
  const provisioned = { zone: name, run: started.run, lacking };
  return { roster: { ...roster, deploy: { ...deploy, provisioned } }, objects: started.operations };
}

function newsOfLosses(survey: Survey, before: RosterRecord | undefined): EventSpec[] {
  const { name: service } = survey.service.metadata;
  const kept = new Set(survey.roster.instances.map(({ token }) => token));
  const lost = (before?.instances ?? []).filter((it) => !kept.has(it.token) && survey.isGone(it));
  return lost.map(({ number: instance, version, node }) => ({
    type: "instance/lost",
    summary: `instance ${instance} of ${service} was lost with ${node}`,
    node,
    data: { service, instance, version },
  }));
}
