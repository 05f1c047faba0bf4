import { Domain, type DomainStatus } from "../../apis/kinds/domain.ts";
import { ROLES } from "../../apis/kinds/node.ts";
import { Region, type RegionStatus } from "../../apis/kinds/region.ts";
import type { Condition } from "../../apis/kinds/task-book.ts";
import { Zone, type ZoneStatus } from "../../apis/kinds/zone.ts";
import { referenceTo } from "../../apis/object.ts";
import { hasCode } from "../../apis/problem.ts";
import { ready } from "../automation/work.ts";
import { someOf } from "../coordination/petition.ts";
import { holdOf } from "../runs/hold.ts";
import { awaitEcho } from "../services/canvass.ts";
import { zonesIn } from "../services/catalog.ts";
import { ownCertificateOf } from "../services/certifying.ts";
import { KEYS } from "../services/entries.ts";
import { entrancesAt, namesEntry, rolesOf, servicesAt } from "../services/entry-making.ts";
import { PROVISIONS, removalOfSpentToken } from "../services/provisioning.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";
import type { Controller, Leadership } from "./controller.ts";

const ALL = "all";

/** Writes the status of Regions, Zones and Domains. They depend on one another, so it has one key. */
export function zonesController(leadership: Leadership): Controller {
  const { state, peer, term } = leadership;
  const { cache } = state;
  let echoed = "";

  async function domainStatus(world: World, domain: ObjectRecord): Promise<DomainStatus> {
    const { host, tls } = specIn(Domain, domain);
    let condition = ready(
      "Serving",
      `${host} has a certificate from ${tls?.secret ?? "the cluster's CA"}`,
    );
    try {
      await ownCertificateOf(peer.secrets, domain);
    } catch (error) {
      if (!hasCode(error, "NotFound", "InvalidValue", "Environment")) throw error;
      condition = {
        ...condition,
        status: "False",
        reason: "NoCertificate",
        message: error.message,
      };
    }
    const services = servicesAt(world, domain).flatMap((it) =>
      entrancesAt(it, domain).map(({ path }) => [path, it.metadata.name] as const),
    );
    return { ...heading(domain, condition), services: Object.fromEntries(services.sort()) };
  }

  async function dropSpentTokens(): Promise<void> {
    const removals = (): ReturnType<typeof removalOfSpentToken> =>
      state.world.list(Zone).flatMap((zone) => removalOfSpentToken(state, zone));
    if (removals().length === 0) return;
    await peer.writer.write("", () =>
      Promise.resolve({ guards: [term.fence], operations: removals(), answer: {} }),
    );
  }

  return {
    name: "zones",
    keys: () => [ALL],
    watch: (enqueue) => [
      ...[cache.head, cache.pauses].map((table) => table.subscribe(() => enqueue(ALL))),
      cache.statuses.subscribe((id) => {
        if (cache.objects.get(id)?.metadata.labels[PROVISIONS]) enqueue(ALL);
      }),
    ],
    reconcile: async () => {
      const { world } = state;
      const [regions, zones, domains] = [world.list(Region), world.list(Zone), world.list(Domain)];
      if (regions.length + zones.length + domains.length === 0) return undefined;
      const names = namesEntry(state);
      if (names !== echoed && !holdOf(cache)) {
        await awaitEcho(leadership, ["ingress", "dns"], KEYS.names, names);
        echoed = names;
      }

      const show = (record: ObjectRecord, status: object): Promise<void> =>
        leadership.setStatus(objectId(referenceTo(record)), status);
      // What has been edited meanwhile has its own round, and what has been deleted needs no status.
      const isCurrent = (it: ObjectRecord): boolean =>
        cache.objects.get(objectId(referenceTo(it))) === it;
      for (const it of regions) if (isCurrent(it)) await show(it, regionStatus(world, it));
      for (const it of zones) if (isCurrent(it)) await show(it, zoneStatus(world, it));
      for (const it of domains) {
        const status = await domainStatus(world, it);
        if (isCurrent(it)) await show(it, status);
      }
      await dropSpentTokens();
      return undefined;
    },
  };
}

function heading(
  { metadata }: ObjectRecord,
  condition: Condition,
): Pick<ZoneStatus, "observedGeneration" | "conditions"> {
  return { observedGeneration: metadata.generation, conditions: [condition] };
}

function regionStatus(world: World, region: ObjectRecord): RegionStatus {
  const zones = zonesIn(world, region.metadata.name);
  const condition =
    zones.length > 0
      ? ready("Serving", `it has ${someOf(zones)}`)
      : ready("Empty", "it has no Zone");
  return { ...heading(region, condition), zones };
}

function zoneStatus(world: World, zone: ObjectRecord): ZoneStatus {
  const nodes = world.fleet.nodes.flatMap((it) => (it.zone === zone.metadata.name ? it.name : []));
  const taken = world.fleet.resolve(specIn(Zone, zone).target).filter((it) => !nodes.includes(it));
  const counts = ROLES.map((role) => [
    role,
    nodes.filter((name) => rolesOf(world, name).includes(role)).length,
  ]);
  let condition = ready("Serving", `it has ${someOf(nodes)}`);
  if (nodes.length === 0) condition = ready("Empty", "its target matches no nodes");
  if (taken.length > 0) condition = ready("Overlapping", `another Zone has ${someOf(taken)}`);
  const roles = Object.fromEntries(counts) as ZoneStatus["roles"];
  return { ...heading(zone, condition), nodes, roles };
}
