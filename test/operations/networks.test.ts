// The cluster's side of Networks. These nodes are on loopback, so none of them touches the host.
import { beforeAll, expect, test } from "vitest";
import { NodeNetworks } from "../../apis/generated/tend/v1alpha/networks_pb.ts";
import type { ClientCredentials } from "../../apis/identity.ts";
import { toPlain } from "../../apis/values/plain.ts";
import { ok } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { manifest, object } from "../support/manifests.ts";
import { channelWith, workerOf } from "./support.ts";

const cluster = useCluster("--nodes", "1", "--store", "embedded");
const workers: Record<string, ClientCredentials> = {};
const APPS = {
  target: { selector: "net=apps" },
  cidr: "10.42.0.0/25",
  serviceCidr: "10.30.0.0/29",
};
const KEY = `${"A".repeat(43)}=`;

const put = (spec: object) =>
  cluster.api.apply({ objects: [object("Network", "apps", { ...APPS, ...spec })] });
const status = async () =>
  toPlain((await cluster.api.get({ kind: "Network", name: "apps" })).status ?? null) as Record<
    string,
    unknown
  > | null;
const subnets = async () => (await status())?.["subnets"];
const call = (node: string, method: keyof typeof NodeNetworks.method, request: object) =>
  channelWith(cluster, workers[node]!)
    .call(NodeNetworks.method[method] as never, request, 20_000)
    .catch((problem: Error) => problem.message);
const say = (node: string, method: "report" | "announce" | "withdraw", said: object) =>
  call(node, method, { network: "apps", text: JSON.stringify(said) });
const instance = (more: object) => ({
  service: "web.default",
  number: 1,
  token: "first",
  address: "10.42.0.2",
  pins: { roundRobin: [], closest: [], instance: [] },
  ...more,
});
const services = async () => (await cluster.api.networks("apps"))[0]!.services;

beforeAll(async () => {
  for (const name of ["a", "b", "c"])
    workers[name] = await workerOf(cluster, name, { net: "apps" });
  for (const name of ["x", "y"]) workers[name] = await workerOf(cluster, name);
});

test("each node has a subnet of its own until none is left, and keeps it", async () => {
  const applied = await cluster.tend(["apply", "-f", "-"], {
    input: manifest("Network", "apps", APPS),
  });
  expect(applied.status).toBe(1);
  expect(applied.stderr).toContain("no subnet is left for c: 10.42.0.0/25 has room for 2 of /26");

  await put({ cidr: "10.42.0.0/24" });
  const three = { a: "10.42.0.0/26", b: "10.42.0.64/26", c: "10.42.0.128/26" };
  await expect.poll(subnets).toEqual(three);
  await cluster.dev("kill", "n1");
  await cluster.dev("start", "n1");
  await cluster.settle();
  expect(await subnets()).toEqual(three);
});

test("of two nodes that ask for the last subnet at once, one gets it", async () => {
  const asking = (node: string, subnet = "10.42.0.192/26") => call(node, "register", { subnet });
  expect(await asking("x", "10.42.0.192/27")).toContain("not one of the /26 subnets");
  expect(await asking("x", "10.50.0.0/26")).toContain("in the cidr of no Network");
  const answers = await Promise.all([asking("x"), asking("y")]);
  expect(answers.filter((it) => typeof it === "string")).toEqual([
    expect.stringMatching(/is [xy]'s/),
  ]);

  await put({ cidr: "10.42.0.0/24", registration: false });
  await expect.poll(async () => Object.keys((await subnets()) as object)).toEqual(["a", "b", "c"]);
  expect(await asking("x")).toContain("takes no registrations");
  expect(await asking("a", "10.42.0.0/26")).toMatchObject({ network: "apps" });
});

test.each([
  [
    "other",
    "cidr: 10.42.0.128/25\n  serviceCidr: 10.31.0.0/16",
    ':6:9: the cidr of the Network "other": 10.42.0.128/25 overlaps 10.42.0.0/24 of the Network "apps"',
  ],
  ["other", "cidr: 10.43.0.0/16\n  serviceCidr: 10.30.0.0/16", ":7:16: the serviceCidr"],
  ["apps", "cidr: 10.42.0.0/25\n  serviceCidr: 10.30.0.0/29", "can only be widened"],
  ["apps", "cidr: 10.42.0.0/24\n  serviceCidr: 10.30.0.0/29\n  tunnel: vxlan", "cannot be changed"],
  ["other", "cidr: 10.43.0.1/16\n  serviceCidr: 10.31.0.0/16", "is not an IPv4 range"],
  ["other", "cidr: 10.43.0.0/16\n  serviceCidr: 10.43.1.0/24", "overlaps the cidr"],
  ["other", "cidr: 10.43.0.0/27\n  serviceCidr: 10.31.0.0/16", "larger than the cidr"],
  ["other", "cidr: 127.0.0.0/16\n  serviceCidr: 10.31.0.0/16", "special meaning"],
])("the Network %s with %j is refused", async (name, fields, complaint) => {
  const input = `apiVersion: v1alpha\nkind: Network\nmetadata: {name: ${name}}\nspec:\n  target: {all: true}\n  ${fields}\n`;
  const refused = await cluster.tend(["apply", "-f", "-"], { input });
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining(complaint) });
});

test("a node speaks only for its own subnet, key and namespaces", async () => {
  await cluster.api.apply({ objects: [object("Namespace", "shop", { nodes: { nodes: ["b"] } })] });
  expect(await say("x", "announce", instance({}))).toContain("x is not on the Network");
  expect(await say("b", "announce", instance({}))).toContain("not an address that b may give");
  expect(await say("a", "announce", instance({ address: "10.42.0.1" }))).toContain(
    "not an address",
  );
  expect(await say("a", "announce", instance({ service: "web.shop" }))).toContain(
    "may not use the node a",
  );
  expect(await say("a", "announce", instance({ address: "10.42.0.2; flush" }))).toContain(
    "not an IPv4",
  );
  expect(await services()).toEqual([]);

  const tunnel = { publicKey: KEY, linkMtu: 1500 };
  expect(await say("a", "report", { tunnel: { ...tunnel, host: "{{ x }}" } })).toContain(
    "not an IPv4",
  );
  expect(await say("a", "report", { tunnel: { ...tunnel, host: "127.0.0.1" } })).toContain(
    "cannot reach",
  );
  await say("a", "report", { tunnel: { ...tunnel, linkMtu: 100 } });
  expect(await cluster.api.networks()).toMatchObject([{ mtu: 1200 }]);
  expect(await say("b", "report", { tunnel })).toBe("b has the same WireGuard key as a");
});

test("an instance keeps its address when it moves, and its old node cannot take it back", async () => {
  expect(await say("a", "announce", instance({}))).toMatchObject({ turn: 1 });
  const [before] = await services();
  const moved = instance({ token: "second", address: "10.42.0.66" });
  expect([await say("b", "announce", moved), await say("b", "announce", moved)]).toMatchObject([
    { turn: 2 },
    { turn: 2 },
  ]);
  expect(await say("a", "announce", instance({ turn: 1 }))).toMatchObject({ turn: 0 });
  await say("a", "withdraw", { service: "web.default", number: 1, token: "second" });
  const [{ addresses }] = before!.instances as [{ addresses: string[] }];
  expect(await services()).toMatchObject([
    { roundRobin: before!.roundRobin, instances: [{ node: "b", addresses }] },
  ]);

  // As after a restore, which has forgotten the third.
  expect(await say("a", "announce", instance({ token: "third", turn: 2 ** 40 }))).toMatchObject({
    turn: 3,
  });
});

test("an instance leaves when its namespace loses its node", async () => {
  await say("b", "announce", instance({ service: "cart.shop", address: "10.42.0.67" }));
  expect(await services()).toHaveLength(2);
  await cluster.api.apply({ objects: [object("Namespace", "shop")] });
  await expect.poll(services).toHaveLength(1);
});

test("a new Network takes no port from a live one, and no node joins within a range", async () => {
  const spec = {
    target: { nodes: ["x"] },
    cidr: "192.0.2.0/24",
    serviceCidr: "10.31.0.0/24",
    port: 7430,
  };
  const applied = await cluster.tend(["apply", "-f", "-"], {
    input: manifest("Network", "late", spec),
  });
  expect(applied.stderr).toContain('its port is that of the Network "apps", so it has 7431');
  expect(await status()).toMatchObject({ port: 7430 });

  const { token } = await cluster.api.invite({ roles: ["work"] });
  const place = ["--data-dir", "inside", "--name", "inside", "--address", "192.0.2.9"];
  expect((await cluster.tend(["join", token, ...place])).stderr).toContain(
    'in a range of the Network "late"',
  );
});

test("a node that is removed frees its subnet, and takes its instances along", async () => {
  await ok(cluster.tend(["delete", "node", "a"]));
  await ok(cluster.tend(["label", "node", "n1", "net=apps"]));
  await expect
    .poll(subnets)
    .toEqual({ n1: "10.42.0.0/26", b: "10.42.0.64/26", c: "10.42.0.128/26" });
  await expect.poll(services).toEqual([]);
  await expect.poll(async () => JSON.stringify(await status())).toContain("tend dev up --isolated");
});

test("a Network that is made again starts empty", async () => {
  await say("b", "announce", instance({ token: "fourth", address: "10.42.0.66" }));
  expect(await services()).toHaveLength(1);
  await ok(cluster.tend(["delete", "network", "apps"]));
  await put({ target: { nodes: ["c"] } });
  await expect.poll(subnets).toEqual({ c: "10.42.0.0/26" });
  expect(await services()).toEqual([]);
});
