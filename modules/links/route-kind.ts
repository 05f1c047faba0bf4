// A route in the main table. Its id is like `10.0.0.0/8 metric 0`.
import { overlap, spanOf } from "../../apis/ipv4.ts";
import { Problem } from "../../apis/problem.ts";
import type { Change, Host, ResourceKind } from "../../engine/module/index.ts";
import { removingWhatWasMade } from "./device.ts";
import { asRange } from "./fields.ts";
import { listed, runBatch, type ListedRoute } from "./ip.ts";

/** One that is wider than this stands for a default route, as a VPN's two halves do. */
const WIDEST_REAL_PREFIX = 8;

export interface RouteState {
  type: string;
  via: string | null;
  device: string | null;
  source: string | null;
  isOnLink: boolean;
}

export const ROUTE: ResourceKind<RouteState> = {
  name: "route",
  read,
  write,
  view: ({ id, before, after }) => ({
    lines: [`route ${id}: ${before ? wayOf(before) : "none"} -> ${after ? wayOf(after) : "none"}`],
  }),
  undo: { merge: removingWhatWasMade },
};

export function routeId(to: string, metric: number): string {
  return `${to} metric ${metric}`;
}

/** Throws if a new route would compete with one that leads to some other device. */
export async function refuseOverlap(id: string, devices: string[], host: Host): Promise<void> {
  const [to = ""] = id.split(" ");
  const routes = await listed<ListedRoute>(["ip", "-json", "-4", "route", "show"], host);
  if (routes.some((route) => idOf(route) === id)) return;
  const rival = routes.find(({ dst, dev }) => {
    const range = asRange(dst) ?? to;
    const isOthers = dev !== undefined && !devices.includes(dev);
    return isOthers && spanOf(range).prefix >= WIDEST_REAL_PREFIX && overlap(range, to);
  });
  if (!rival) return;
  throw new Problem({
    code: "Conflict",
    message: `${to} overlaps this host's route to ${rival.dst} on ${rival.dev ?? ""}`,
    remedy: "Choose a range that the host does not use, or remove that route.",
  });
}

function idOf({ dst, metric = 0 }: ListedRoute): string {
  return routeId(asRange(dst) ?? dst, metric);
}

async function read(id: string, host: Host): Promise<RouteState | null> {
  const [to = ""] = id.split(" ");
  const routes = await listed<ListedRoute>(
    ["ip", "-json", "-4", "route", "show", "exact", to],
    host,
  );
  const route = routes.find((it) => idOf(it) === id);
  if (!route) return null;
  return {
    type: route.type ?? "unicast",
    via: route.gateway ?? null,
    device: route.dev ?? null,
    source: route.prefsrc ?? null,
    isOnLink: route.flags.includes("onlink"),
  };
}

function write({ id, after }: Change<RouteState>, host: Host): Promise<void> {
  const line = after
    ? `route replace ${after.type} ${id} ${optionsOf(after)}`
    : `route delete ${id}`;
  return runBatch(["ip"], [line], host);
}

function wayOf(route: RouteState): string {
  return route.type === "unicast" ? optionsOf(route) : route.type;
}

function optionsOf({ via, device, source, isOnLink }: RouteState): string {
  const options = [
    via && `via ${via}`,
    device && `dev ${device}`,
    source && `src ${source}`,
    isOnLink && "onlink",
  ];
  return options.filter(Boolean).join(" ");
}
