import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import { createServer, isIPv6, type Server } from "node:net";
import { joinHostPort } from "../../../apis/address.ts";
import type { Place } from "../../../apis/kinds/node.ts";
import { Problem, systemCodeOf } from "../../../apis/problem.ts";
import type { Home } from "../../../daemon/home/home.ts";
import { PORTS_PER_NODE } from "../ports.ts";

/** From a port of the machine's to a port of a host's, for both TCP and UDP. */
export interface Forward {
  from: Place;
  to: Place;
}

export function forwardsTo({ settings }: Home): Forward[] {
  const { address, port, forwardedFrom: from } = settings;
  if (!from) return [];
  return Array.from({ length: PORTS_PER_NODE }, (_, offset) => ({
    from: { address: from.address, port: from.port + offset },
    to: { address, port: port + offset },
  }));
}

export async function listenOn({ address, port }: Place): Promise<(Server | Socket)[]> {
  const listeners = [
    createServer().listen(port, address),
    createSocket(isIPv6(address) ? "udp6" : "udp4").bind(port, address),
  ];
  try {
    await Promise.all(listeners.map((listener) => once(listener, "listening")));
    return listeners;
  } catch (cause) {
    const message = `cannot listen on ${joinHostPort(address, port)} (${systemCodeOf(cause) ?? "unknown"})`;
    const remedy = 'Free that port, or start afresh with "tend dev down".';
    throw new Problem({ code: "Environment", message, remedy, cause });
  }
}
