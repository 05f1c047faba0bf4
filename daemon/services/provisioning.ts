// Has a Zone's TaskBook bring up a new work node.
import { Run } from "../../apis/kinds/run.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import { Service } from "../../apis/kinds/service.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { Zone, type ZoneSpec } from "../../apis/kinds/zone.ts";
import { MAX_NAME_LENGTH, referenceTo, SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { selects, type Labels } from "../../apis/selector.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { Leadership } from "../controllers/controller.ts";
import { issueInvite } from "../identity/invites.ts";
import { generatedObject, putObject, removeObject } from "../objects/edits.ts";
import { raiseEvent } from "../objects/events.ts";
import { isFinished, jobId } from "../runs/run-records.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import { zonesOf } from "./catalog.ts";

/** It marks the Run, and the Secret that holds its token, with the Zone's name. */
export const PROVISIONS = "tend/provisions";
const TOKEN_LIFE_MS = 3_600_000;

/** The cheapest of the Service's Zones among those that have fewest nodes, and can get another. */
export function zoneToGrow(world: World, service: ObjectRecord): ObjectRecord | undefined {
  const allowed = zonesOf(world, specIn(Service, service));
  return world
    .list(Zone)
    .filter(({ metadata }) => allowed?.includes(metadata.name) ?? true)
    .map((zone) => ({
      zone,
      spec: specIn(Zone, zone),
      size: world.fleet.nodes.filter((node) => node.zone === zone.metadata.name).length,
    }))
    .filter(({ spec: { provision }, size }) => provision && size < provision.maxNodes)
    .sort((a, b) => a.size - b.size || a.spec.cost.compute - b.spec.cost.compute)[0]?.zone;
}

/** Changes when an operator edits the Service, or a Zone that could bring up a node for it. */
export function termsOf(world: World, service: ObjectRecord): string {
  const zones = world.list(Zone).filter((zone) => specIn(Zone, zone).provision);
  const allowed = zonesOf(world, specIn(Service, service));
  return [service, ...zones.filter(({ metadata }) => allowed?.includes(metadata.name) ?? true)]
    .map(({ metadata }) => `${metadata.name}@${metadata.generation}`)
    .sort()
    .join();
}

/** The id of the Run that is bringing up a node there. Deploys share it. */
export function runUnderWay({ world, cache }: State, zone: ObjectRecord): string | undefined {
  const { namespace = "" } = specIn(Zone, zone).provision ?? {};
  const run = world
    .list(Run, namespace)
    .filter(({ metadata }) => metadata.labels[PROVISIONS] === zone.metadata.name)
    .map(referenceTo)
    .find((it) => !isFinished(cache, it));
  return run && jobId(run);
}

/** The token is in a Secret, so that it is hidden wherever the Run is shown. */
export async function proposeProvisioning(
  { state, peer }: Leadership,
  zone: ObjectRecord,
): Promise<{ run: string; operations: Operation[] } | undefined> {
  const { cache, world } = state;
  const { name, uuid } = zone.metadata;
  const { provision, target } = specIn(Zone, zone);
  const taskBook = provision && world.find(TaskBook, provision.namespace, provision.taskBook);
  if (!taskBook) return undefined;
  const { namespace } = provision;

  const terms = { roles: ["work"], labels: labelsFor(target, provision), lifeMs: TOKEN_LIFE_MS };
  const invite = await issueInvite(state, peer, terms, { user: name, uuid, isZone: true });
  const labels = { [PROVISIONS]: name };
  const secretName = `join-${name}`.slice(0, MAX_NAME_LENGTH - 9) + `-${uuid.slice(0, 8)}`;
  const secret = await peer.secrets.editOf(
    {
      kind: Secret.name,
      metadata: { name: secretName, namespace, labels, annotations: {} },
      spec: mapFromPlain({
        target: decodeMap(taskBook.body.spec).get("target"),
        values: { token: invite.token },
      }),
    },
    world.find(Secret, namespace, secretName),
  );
  const vars = { zone: name, join_token: `{{ secrets["${secretName}"].token }}` };
  const run = generatedObject(
    cache,
    { kind: Run.name, namespace, name: provision.taskBook },
    { taskBook: provision.taskBook, reason: "provisioning", vars },
    labels,
  );
  const event = raiseEvent(cache, SYSTEM_NAMESPACE, {
    type: "zone/provisioning",
    summary: `the Zone ${name} is bringing up a node, in the Run ${run.metadata.name}`,
    data: { zone: name, run: run.metadata.name },
  });
  const objects = [await putObject(state, secret.record), await putObject(state, run)];
  return { run: jobId(referenceTo(run)), operations: [invite.operation, ...objects, event] };
}

/** The writes that remove a token's Secret once its Run is over. */
export function removalOfSpentToken(state: State, zone: ObjectRecord): Operation[] {
  const { provision } = specIn(Zone, zone);
  if (!provision || runUnderWay(state, zone)) return [];
  return state.world
    .list(Secret, provision.namespace)
    .filter(({ metadata }) => metadata.labels[PROVISIONS] === zone.metadata.name)
    .flatMap((secret) => removeObject(state.cache, referenceTo(secret)));
}

function labelsFor(
  { selector = [] }: ZoneSpec["target"],
  { labels }: NonNullable<ZoneSpec["provision"]>,
): Labels {
  const asked = selector
    .filter((clause) => !selects([clause], labels) && !clause.isNegated)
    .map(({ key, values }): [string, string] => [key, values?.[0] ?? ""]);
  return { ...Object.fromEntries(asked), ...labels };
}
