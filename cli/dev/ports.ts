import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once, type EventEmitter } from "node:events";
import { createServer, isIPv6 } from "node:net";
import { Problem } from "../../apis/problem.ts";

/** Below the range from which Linux gives ports to outgoing connections. */
const [LOWEST, HIGHEST] = [20_000, 32_000];
export const MOST_NODES = 50;
/** A node takes seven. The rest is room for what later versions serve. */
export const PORTS_PER_NODE = 10;
const TRIES = 50;

/** The first port of the first node, such that all the nodes' ports are free. */
export async function findFreePorts(host: string, nodes: number): Promise<number> {
  for (let tries = 0; tries < TRIES; tries++) {
    const base =
      randomInt(LOWEST / PORTS_PER_NODE, HIGHEST / PORTS_PER_NODE - nodes) * PORTS_PER_NODE;
    const ports = Array.from({ length: nodes * PORTS_PER_NODE }, (_, index) => base + index);
    const areFree = await Promise.all(ports.map((port) => isFree(host, port)));
    if (areFree.every(Boolean)) return base;
  }
  const message = `found no free ports on ${host}`;
  throw new Problem({ code: "Environment", message, remedy: "Check that it is a local address." });
}

async function isFree(host: string, port: number): Promise<boolean> {
  const tcp = createServer().listen(port, host);
  const udp = createSocket(isIPv6(host) ? "udp6" : "udp4").bind(port, host);
  const listens = (socket: EventEmitter): Promise<unknown> => once(socket, "listening");
  const outcomes = await Promise.allSettled([listens(tcp), listens(udp)]);
  tcp.close();
  udp.close();
  return outcomes.every(({ status }) => status === "fulfilled");
}
