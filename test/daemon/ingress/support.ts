// Several nodes' request paths in this process, with real instances and clients on loopback.
import { randomInt } from "node:crypto";
import { once } from "node:events";
import * as http from "node:http";
import * as http2 from "node:http2";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import type { Endpoint } from "../../../apis/address.ts";
import { findFreePorts } from "../../../cli/dev/ports.ts";
import { createAuthority, issueCredentials } from "../../../daemon/identity/certificates.ts";
import type { Limits } from "../../../daemon/ingress/limits.ts";
import type { LocalInstance, Neighbour, Orders } from "../../../daemon/ingress/orders.ts";
import type { ServiceRoute } from "../../../daemon/ingress/orders.ts";
import { Switchboard } from "../../../daemon/ingress/switchboard.ts";

export const HOST = "shop.example.com";
export const SERVICE = "default/hello";
export const authority = await createAuthority("test");
export const quietLog = { debug() {}, info() {}, warn() {}, error() {} };
const ignore = () => {};

export function credentialsOf(name: string, changes: object = {}, by = authority) {
  const subject = { name, id: `uuid-${name}`, hosts: ["elsewhere"], ...changes };
  return issueCredentials(by, { kind: "node", ...subject });
}

const usualCredentials: Record<string, ReturnType<typeof credentialsOf>> = {};

/** On an address of their own, so that no other test takes them while they are not listened on. */
export async function freeEndpoints() {
  const host = `127.${randomInt(1, 255)}.${randomInt(256)}.${randomInt(1, 255)}`;
  const port = await findFreePorts(host, 1);
  return { door: { host, port }, hop: { host, port: port + 1 } };
}

export function until(holds: () => unknown) {
  return expect.poll(holds, { interval: 5, timeout: 10_000 }).toBeTruthy();
}

/** Listens until the test ends. */
export async function serve(server: Server) {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket.on("error", ignore).once("close", () => sockets.delete(socket)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(stop);
  const address = { host: "127.0.0.1", port: (server.address() as AddressInfo).port };
  return { address, sockets, stop };
}

export type Handler = (request: http.IncomingMessage, response: http.ServerResponse) => unknown;

export function serverOf(handler: Handler, protocol: LocalInstance["protocol"] = "http") {
  if (protocol === "h2c") return http2.createServer(handler as never);
  // It never closes a connection itself, which could hide that the ingress was left waiting.
  return http.createServer({ keepAliveTimeout: 0 }, handler);
}

/** Answers with its name and what it was sent. */
export function echo(name: string): Handler {
  return async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    const { method, url, headers } = request;
    if (body) response.end(JSON.stringify({ name, method, url, headers, body: body.toString() }));
  };
}

type RouteChanges = Partial<ServiceRoute & { host: string; path: string }>;

export function routeOf(
  versions: Record<string, [weight: number, nodes: Record<string, number>]>,
  { host = HOST, path = "/", ...changes }: RouteChanges = {},
): ServiceRoute {
  return {
    entrances: [{ host, path }],
    timeoutMs: 20_000,
    maxBodyBytes: 2 ** 30,
    versions: Object.entries(versions).map(([version, [weight, nodes]]) => {
      return { version, weight, nodes };
    }),
    ...changes,
  };
}

export class TestNode {
  board!: Switchboard;
  readonly instances = new Map<string, LocalInstance>();
  readonly stirs: string[] = [];
  readonly name: string;
  readonly door: Endpoint;
  readonly hop: Endpoint;
  private readonly site: Site;

  constructor(name: string, door: Endpoint, hop: Endpoint, site: Site) {
    this.name = name;
    this.door = door;
    this.hop = hop;
    this.site = site;
  }

  async start(orders: Orders = {}) {
    const { name: node, site, instances } = this;
    const limits = { closeMs: 1000, redialMs: 10, ...site.limits };
    const onStir = (token: string, stir: string) => this.stirs.push(`${token} ${stir}`);
    const board = (this.board = new Switchboard({ node, log: quietLog, limits, onStir }));
    const credentials = await (usualCredentials[node] ??= credentialsOf(node));
    const places = { doors: [this.door], hops: [this.hop], neighbours: site.neighbours };
    site.boards.push(board);
    await board.order({ credentials, instances, ...places, ...orders });
  }

  /** Starts an instance, whose token is also the name that it answers with by default. */
  async run(token: string, options: Partial<LocalInstance> & { server?: Server | Handler } = {}) {
    const { server = echo(token), ...spec } = options;
    const served = await serve(
      typeof server === "function" ? serverOf(server, spec.protocol) : server,
    );
    await this.declare(token, { address: served.address, ...spec });
    return served;
  }

  async declare(token: string, changes: Partial<LocalInstance>) {
    const usual = { service: SERVICE, version: "1", protocol: "http", isDraining: false };
    const spec = { ...usual, ...this.instances.get(token), ...changes } as LocalInstance;
    this.instances.set(token, spec);
    await this.board.order({ instances: new Map([[token, spec]]) });
  }

  route(route: ServiceRoute | null, service = SERVICE) {
    return this.board.order({ routes: new Map([[service, route]]) });
  }
}

interface Site {
  limits: Partial<Limits>;
  neighbours: Record<string, Neighbour>;
  boards: Switchboard[];
}

/** Given each node's zone by its name. */
export async function startNodes<Name extends string>(
  zones: Record<Name, string>,
  limits: Partial<Limits> = {},
) {
  const site: Site = { limits, neighbours: {}, boards: [] };
  onTestFinished(async () => void (await Promise.all(site.boards.map((it) => it.close()))));
  const nodes: Record<string, TestNode> = {};
  for (const [name, zone] of Object.entries<string>(zones)) {
    const { door, hop } = await freeEndpoints();
    site.neighbours[name] = { uuid: `uuid-${name}`, zone, hop, isIngress: true };
    nodes[name] = new TestNode(name, door, hop, site);
  }
  for (const node of Object.values(nodes)) await node.start();
  return { ...(nodes as Record<Name, TestNode>), neighbours: site.neighbours };
}

export const WAYS = ["on the same node", "across the hop"] as const;

/** An ingress node, and one instance that is reached in that way. */
export async function startService(
  way: (typeof WAYS)[number],
  instance: Parameters<TestNode["run"]>[1] = {},
  { limits = {}, ...terms }: RouteChanges & { limits?: Partial<Limits> } = {},
) {
  const { ingress, other } = await startNodes({ ingress: "a", other: "a" }, limits);
  const work = way === "on the same node" ? ingress : other;
  const served = await work.run("only", instance);
  await ingress.route(routeOf({ 1: [100, { [work.name]: 1 }] }, terms));
  return { ingress, work, door: ingress.door, served };
}

/** Stands before a hop. Frozen, it is a node that has lost power or, if it thaws, one that stalled. */
export async function startRelay(to: Endpoint) {
  let isFrozen = false;
  const ends: Socket[] = [];
  const { address, sockets } = await serve(
    createServer({ noDelay: true }, (near) => {
      const far = connect({ ...to, noDelay: true }).on("error", ignore);
      near.on("data", (chunk) => far.write(chunk)).on("close", () => far.end());
      far.on("data", (chunk) => near.write(chunk)).on("close", () => near.end());
      ends.push(near, far);
      if (isFrozen) for (const end of ends) end.pause();
    }),
  );
  onTestFinished(() => ends.forEach((end) => end.destroy()));
  const setFrozen = (is: boolean) => {
    isFrozen = is;
    for (const end of ends) end[is ? "pause" : "resume"]();
  };
  return { address, sockets, freeze: () => setFrozen(true), thaw: () => setFrozen(false) };
}

export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}
