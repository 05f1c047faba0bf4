// Adds up the recent requests of all ingress nodes. They pass through this peer, and never the store.
import { compareText } from "../../apis/fleet.ts";
import type { RequestCounts } from "../../apis/traffic.ts";
import type { History } from "../ingress/orders.ts";
import { intervalAt, INTERVAL_SECONDS } from "../ingress/routing/recent-requests.ts";
import { INTERVALS_KEPT } from "../ingress/routing/recent-requests.ts";
import { parseRecord } from "../state/records.ts";
import { canvass, type Canvasser } from "./canvass.ts";
import { requireService } from "./deploying.ts";
import { rolesOf } from "./entry-making.ts";

type Series = RequestCounts["versions"][number];

export async function countRequests(asker: Canvasser, service: string): Promise<RequestCounts> {
  const { world } = asker.state;
  requireService(world, service);
  const first = intervalAt(Date.now()) - INTERVALS_KEPT;
  const answers = new Map(await canvass(asker, ["ingress"], { kind: "history", service }));
  const history = [...answers.values()].flatMap((text) => parseRecord<History>(text));
  return {
    since: new Date(first * INTERVAL_SECONDS * 1000).toISOString(),
    intervalSeconds: INTERVAL_SECONDS,
    versions: seriesOf(history, first),
    silentNodes: world.fleet.nodes
      .map(({ name }) => name)
      .filter((name) => rolesOf(world, name).includes("ingress") && !answers.has(name)),
  };
}

export function seriesOf(history: History, first: number): Series[] {
  const zeros = (): number[] => new Array<number>(INTERVALS_KEPT).fill(0);
  const byVersion = new Map<string, Series>();
  for (const { interval, version, requests, errors } of history) {
    const index = interval - first;
    if (!(index >= 0 && index < INTERVALS_KEPT)) continue;
    const series = byVersion.get(version) ?? { version, requests: zeros(), errors: zeros() };
    series.requests[index] = (series.requests[index] ?? 0) + requests;
    series.errors[index] = (series.errors[index] ?? 0) + errors;
    byVersion.set(version, series);
  }
  return [...byVersion.values()].sort((a, b) => compareText(a.version, b.version));
}
