// A real server and dig, with a made-up fleet. test/faults has the cluster's own.
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { NameServers } from "../../daemon/dns/name-servers.ts";
import type { Outlook } from "../../daemon/dns/steering.ts";
import type { Member } from "../../daemon/gossip/member.ts";
import type { AtlasNode, Names } from "../../daemon/services/entries.ts";
import { loopbackAddress } from "../support/cluster.ts";
import { addressesOf, dig } from "../support/services.ts";

const EU = "eu.multi.example.net";
const LONG = `${"long-name-".repeat(6)}x.`.repeat(2) + "example.org";
const [FRA, HEL, NYC] = [["203.0.113.1", "203.0.113.2"], ["203.0.113.3"], ["203.0.113.4"]];
const host = loopbackAddress();
const server = `${host}:15354`;

const node = (zone: string | undefined, publicAddress: string, more = {}) =>
  ({ zone, publicAddress, isIngress: true, isDns: true, isDrained: false, ...more }) as AtlasNode;
const names = {
  zones: [
    { name: "fra", cost: { compute: 1, memory: 0.4 }, ranges: ["192.0.2.0/24"] },
    {
      name: "hel",
      cost: { compute: 0.6, memory: 0.5 },
      ranges: ["192.0.2.128/25", "2001:db8::/32"],
    },
    { name: "nyc", cost: { compute: 0.1, memory: 0.1 }, ranges: [] },
  ],
  apexes: [
    { name: EU, bias: "compute", zones: ["fra", "hel"], fallsBack: false },
    { name: `shop.deep.${EU}`, bias: "compute", zones: ["fra"], fallsBack: true },
    { name: LONG, bias: "compute", zones: [], fallsBack: false },
  ],
} as Names;

let members: Record<string, Partial<Member>>;
let roundTrips: Record<string, number>;
const nodes = new Map<string, AtlasNode>();
const outlook: Outlook = {
  node: "watcher",
  atlas: { nodes, names },
  gossip: {
    member: (name) => ({ name, address: "", health: "alive", parts: {}, ...members[name] }),
    roundTripMs: (name) => roundTrips[name],
  },
};
const servers = new NameServers(outlook);

beforeAll(() => servers.serveAt([{ host, port: 15_354 }]));
afterAll(() => servers.serveAt([]));
beforeEach(() => {
  members = {};
  roundTrips = { f1: 20, f2: 21, h1: 30, y1: 90 };
  nodes.set("f1", node("fra", FRA[0]!)).set("f2", node("fra", FRA[1]!));
  nodes.set("h1", node("hel", HEL[0]!)).set("h6", node("hel", "2001:db8::3", { isDns: false }));
  nodes
    .set("y1", node("nyc", NYC[0]!))
    .set("watcher", node(undefined, "203.0.113.9", { isIngress: false }));
});

const at = (...words: string[]) => addressesOf(server, ...words);
const headOf = async (...words: string[]) => {
  const text = await dig(server, ...words);
  const [, status, flags, answers, authorities] =
    /status: (\w+)[^]*flags: ([a-z ]*);.*ANSWER: (\d+), AUTHORITY: (\d+)/.exec(text) ?? [];
  return `${status} ${flags} ${answers}/${authorities}`;
};

test("a Region's names favour low compute cost, low memory cost, and nearness", async () => {
  expect(await at(EU)).toEqual(HEL);
  expect(await at(EU, "AAAA", "+tcp")).toEqual(["2001:db8::3"]);
  expect(await at(`MeM.${EU}`)).toEqual(FRA);
  expect(await at(`prox.${EU}`)).toEqual(FRA);
  roundTrips["h1"] = 5;
  expect(await at(`prox.${EU}`, "+subnet=198.51.100.0/24")).toEqual(HEL);
  expect(await at(`prox.${EU}`, "+subnet=192.0.2.0/25")).toEqual(FRA);

  roundTrips["h1"] = 50;
  expect(await at(`prox.${EU}`, "+subnet=192.0.2.192/26")).toEqual(HEL);
  expect(await at(`prox.${EU}`, "+subnet=2001:db8:1::/48")).toEqual(HEL);
  expect(await dig(server, `prox.${EU}`, "+subnet=192.0.2.0/24")).toContain(
    "CLIENT-SUBNET: 192.0.2.0/24/24",
  );
  expect(await dig(server, EU, "+subnet=192.0.2.0/24")).toContain("CLIENT-SUBNET: 192.0.2.0/24/0");
});

test("only ingress nodes that are well are given, while there are any", async () => {
  members = {
    h1: { health: "suspect" },
    h6: { health: "dead" },
    f1: { parts: { ingress: false } },
  };
  expect(await at(EU)).toEqual([FRA[1]]);
  nodes.get("f2")!.isDrained = true;
  expect(await at(EU)).toEqual(FRA);

  members = Object.fromEntries(["f1", "f2", "h1", "h6"].map((name) => [name, { health: "dead" }]));
  expect(await headOf(EU)).toBe("SERVFAIL qr rd 0/0");
  expect(await at(`shop.deep.${EU}`)).toEqual(NYC);
});

test.each([
  [[EU, "SOA"], "NOERROR qr aa rd 1/0"],
  [[EU, "NS", "+norecurse"], "NOERROR qr aa 5/0"],
  [[`f1.ns.${EU}`], "NOERROR qr aa rd 1/0"],
  [[EU, "MX"], "NOERROR qr aa rd 0/1"],
  [[`mem.${EU}`, "AAAA"], "NOERROR qr aa rd 0/1"],
  [[`mem.${EU}`, "NS"], "NOERROR qr aa rd 0/1"],
  [[`ns.${EU}`], "NOERROR qr aa rd 0/1"],
  [[`deep.${EU}`], "NOERROR qr aa rd 0/1"],
  [[`other.${EU}`], "NXDOMAIN qr aa rd 0/1"],
  [[`a.mem.${EU}`], "NXDOMAIN qr aa rd 0/1"],
  [["example.net"], "REFUSED qr rd 0/0"],
  [[`x${EU}`], "REFUSED qr rd 0/0"],
  [[EU, "CH", "TXT"], "REFUSED qr rd 0/0"],
  [[EU, "+edns=1", "+noednsneg"], "BADVERS qr rd 0/0"],
  [[EU, "+opcode=update"], "NOTIMP qr rd 0/0"],
  [[EU, "+header-only"], "FORMERR qr rd 0/0"],
  [[EU, "+noedns", "+ednsopt=100"], "NOERROR qr aa rd 1/0"],
  [[LONG, "NS", "+noedns", "+ignore"], "NOERROR qr aa tc rd 0/0"],
  [[LONG, "NS", "+noedns"], "NOERROR qr aa rd 5/0"],
  [[`none.${LONG}`, "+noedns"], "NXDOMAIN qr aa rd 0/1"],
])("%j is answered %s", async (words, head) => {
  expect(await headOf(...words)).toBe(head);
});
