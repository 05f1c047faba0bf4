import { ipAddress } from "../apis/ipv4.ts";
import { flag, oneOf, oneOrMany, wholeNumber } from "../apis/schema/fields.ts";
import { defineResource, presence, type Claims } from "../engine/module/index.ts";
import { destination, deviceName, NOT_AT_BOOT } from "./links/fields.ts";
import { refuseOverlap, ROUTE, routeId, type RouteState } from "./links/route-kind.ts";

type Wish = RouteState | null;

export const route = defineResource({
  name: "route",
  summary: "A route in the main table.",
  example: `
    - route: { to: 10.20.0.0/16, via: 192.0.2.1 }
    - route: { to: 10.20.0.0/16, discard: unreachable, metric: 1000 }
  `,
  notes: ["`to` and `metric` name it. Another route with both is replaced.", NOT_AT_BOOT],
  givesWay: true,
  kind: ROUTE,
  subject: ["to"],
  parameters: {
    to: destination().describe("A range, one address, or `default`."),
    state: presence(),
    via: ipAddress().optional().describe("The next router."),
    device: deviceName().optional().describe("The way out. The default is the one to `via`."),
    discard: oneOf("unreachable", "blackhole", "prohibit")
      .optional()
      .describe("Instead of a way: how its packets are turned down."),
    source: ipAddress().optional().describe("The address that this host sends from."),
    metric: wholeNumber(0, 2 ** 32 - 1)
      .default(0)
      .describe("Of two routes to one range, the lower is taken."),
    onLink: flag().default(false).describe("Takes `via` to be on `device`, whatever its subnet."),
    reservedFor: oneOrMany(deviceName())
      .optional()
      .describe("Refuses to make it if a route to any device but these overlaps it."),
  },
  exclusive: [
    ["discard", "via"],
    ["discard", "device"],
  ],
  needs: [{ anyOf: ["via", "device", "discard"], state: "present" }],
  reach: ({ to, metric = 0 }) => (to ? [{ kind: ROUTE, id: routeId(to, metric) }] : []),

  async claims(spec, host): Promise<Claims<Wish>> {
    const id = routeId(spec.to, spec.metric);
    if (spec.state === "absent") return [{ id, part: "whole", wish: null }];
    if (spec.reservedFor) await refuseOverlap(id, spec.reservedFor, host);
    const { discard: type = "unicast", via = null, device = null, source = null } = spec;
    return [{ id, part: "whole", wish: { type, via, device, source, isOnLink: spec.onLink } }];
  },

  want(wish: Wish, current): Wish {
    const isKernelsChoice = wish?.via && wish.device === null && wish.via === current?.via;
    return isKernelsChoice ? { ...wish, device: current.device } : wish;
  },
});
