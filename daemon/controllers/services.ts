import { Service, type ServiceStatus } from "../../apis/kinds/service.ts";
import { referenceTo } from "../../apis/object.ts";
import { isSameSplit } from "../../apis/traffic.ts";
import { holdOf } from "../runs/hold.ts";
import { awaitEcho } from "../services/canvass.ts";
import { askedSplit, findService, inAllNamespaces, serviceId } from "../services/catalog.ts";
import { Conductor, type Move } from "../services/conductor.ts";
import { blankRoster, failed, succeeded, withDeploy } from "../services/deploy-record.ts";
import { KEYS } from "../services/entries.ts";
import { routeEntry } from "../services/entry-making.ts";
import { Hosts, RESTART_GRACE_MS, SETTLED_AFTER_MS } from "../services/hosts.ts";
import { termsOf, zoneToGrow } from "../services/provisioning.ts";
import type { RosterRecord } from "../services/records.ts";
import { storeRoster } from "../services/roster-writes.ts";
import { statusOf } from "../services/status.ts";
import { Survey } from "../services/survey.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import { groupOf, nameOf } from "../state/table.ts";
import type { Controller, Leadership } from "./controller.ts";

const DEPLOY_TICK_MS = 200;
/** A deploy that watches no error rate is moved on by reports, and has only its deadlines to check. */
const PATIENCE_TICK_MS = 1000;
/** Nodes tell their room only once there is a Service, and the first to tell must not get it all. */
const CAPACITY_PATIENCE_MS = 3000;

/** Places instances, carries deploys out, and writes status. Keys are `namespace/name`. */
export function servicesController(leadership: Leadership): Controller {
  const { state, gossip } = leadership;
  const { cache } = state;
  const hosts = new Hosts(state, gossip);
  const conductors = new Map<string, Conductor>();
  /** For each Service, what ingress nodes have last been asked to confirm. */
  const echoes = new Map<string, { subject: string; isHeard: boolean }>();
  const unknownSince = new Map<string, number>();
  let requeue: (id: string) => void = () => undefined;
  const keys = (): string[] => [
    ...inAllNamespaces(state.world, Service).map(serviceId),
    ...cache.rosters.rows().map(({ id }) => id),
  ];

  async function clear(id: string): Promise<void> {
    const { rosters, hostings, attendances } = cache;
    const removals = [rosters.remove(id), hostings.removeGroup(id), attendances.remove(id)];
    await leadership.write([rosters.unchanged(id)], removals);
    conductors.delete(id);
    echoes.delete(id);
  }

  /** A change of the spec is a deploy like any other. */
  function heedSpec(service: ObjectRecord, stored: RosterRecord): RosterRecord {
    const { deploy } = stored;
    const asked = askedSplit(state.world, service, deploy?.from ?? stored.traffic);
    const terms = termsOf(state.world, service);
    const isSameAsk = isSameSplit(asked, stored.asked);
    if (isSameAsk && (deploy || terms === stored.terms)) return { ...stored, terms };
    const roster = deploy ? failed(stored, deploy, "the spec was changed meanwhile") : stored;
    const isPublished = isSameSplit(asked, roster.traffic);
    return { ...(isPublished ? roster : withDeploy(roster, asked)), asked, terms };
  }

  function advance(survey: Survey): Move {
    const { id, roster, asked, service } = survey;
    const { deploy } = roster;
    if (!deploy) {
      conductors.delete(id);
      if (isSameSplit(asked, roster.traffic) || survey.obstacleTo(asked)) return { roster };
      const belated = withDeploy(roster, asked);
      return { roster: succeeded(belated, belated.deploy) };
    }
    const known = conductors.get(id);
    const conductor = known?.deploy === deploy.id ? known : new Conductor(leadership, id, deploy);
    conductors.set(id, conductor);
    return conductor.advance(survey, deploy, zoneToGrow(state.world, service) !== undefined);
  }

  function isAwaitingRoom({ hosts: candidates }: Survey): boolean {
    const unknown = [...candidates.values()].filter((host) => hosts.isUnknown(host));
    for (const name of unknownSince.keys()) {
      if (cache.capacities.row(name) || !state.world.fleet.has(name)) unknownSince.delete(name);
    }
    const now = performance.now();
    for (const { name } of unknown) unknownSince.set(name, unknownSince.get(name) ?? now);
    return unknown.some(({ name }) => now - (unknownSince.get(name) ?? 0) < CAPACITY_PATIENCE_MS);
  }

  /** Whoever sees a new split or path in the status may count on the ingress nodes having it. */
  function isEchoed(id: string, status: ServiceStatus, shown: ServiceStatus | undefined): boolean {
    const subjectOf = (it?: ServiceStatus): string =>
      JSON.stringify([it?.observedGeneration, it?.traffic]);
    const subject = subjectOf(status);
    const route = routeEntry(state, id);
    if (route === undefined || subject === subjectOf(shown)) return true;
    const known = echoes.get(id);
    if (known?.subject === subject) return known.isHeard;
    const echo = { subject, isHeard: false };
    echoes.set(id, echo);
    void awaitEcho(leadership, ["ingress"], KEYS.route + id, route).then(() => {
      echo.isHeard = true;
      requeue(id);
    });
    return false;
  }

  async function show(survey: Survey): Promise<void> {
    const id = objectId(referenceTo(survey.service));
    const status = statusOf(cache, survey);
    if (!isEchoed(survey.id, status, cache.statuses.get(id) as ServiceStatus | undefined)) return;
    await leadership.setStatus(id, status);
    echoes.delete(survey.id);
  }

  return {
    name: "services",
    keys,
    watch: (enqueue) => {
      requeue = enqueue;
      const { head, pauses, drains, capacities, members } = cache;
      return [
        ...[head, pauses, drains, capacities, members, gossip].map((source) =>
          source.subscribe(() => keys().forEach(enqueue)),
        ),
        cache.rosters.subscribe(enqueue),
        cache.hostings.subscribe((id) => enqueue(groupOf(id))),
        cache.services.subscribe((id) => enqueue(nameOf(id).split(".").reverse().join("/"))),
      ];
    },
    reconcile: async (id) => {
      const service = findService(state.world, id);
      const stored = cache.rosters.get(id);
      if (stored && stored.uuid !== service?.metadata.uuid) return clear(id).then(() => 0);
      if (!service || holdOf(cache)) return undefined;

      const roster = heedSpec(service, stored ?? blankRoster(service));
      const survey = new Survey(state, hosts, service, roster);
      if (roster.instances.length === 0 && isAwaitingRoom(survey)) return DEPLOY_TICK_MS;
      const move = advance(survey);
      if (move.lacking || JSON.stringify(move.roster) !== JSON.stringify(stored)) {
        await storeRoster(leadership, survey, move);
        return 0;
      }
      await show(survey);
      if (roster.deploy) return roster.deploy.watch ? DEPLOY_TICK_MS : PATIENCE_TICK_MS;
      const all = [...survey.hosts.values()];
      if (all.some(({ presence }) => presence === "doubted")) return RESTART_GRACE_MS / 10;
      return all.some((it) => it.presence === "up" && !it.isSettled) ? SETTLED_AFTER_MS : undefined;
    },
  };
}
