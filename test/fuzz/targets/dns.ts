// Queries to a DNS node, and to the name server that a node has for its workloads.
import assert from "node:assert/strict";
import dnsPacket, { type Answer, type Question } from "dns-packet";
import { localReplyTo } from "../../../daemon/agent/network/names/zone.ts";
import { EDNS_BYTES, queryIn } from "../../../daemon/dns/messages.ts";
import { replyTo } from "../../../daemon/dns/replies.ts";
import type { Outlook } from "../../../daemon/dns/steering.ts";
import type { AtlasNode } from "../../../daemon/services/entries.ts";
import { damageBytes, words } from "../damage.ts";
import type { Dice } from "../dice.ts";
import type { Input } from "../target.ts";

const HEADER_BYTES = 12;
const APEXES = ["eu.example.com", `${"a".repeat(63)}.${"b".repeat(63)}.${"c".repeat(44)}.example`];
const NODES = ["n1", "N_2", "n".repeat(63), ...words("n4 n5 n6 n7 n8 n9")];

const outlook: Outlook = {
  node: "n1",
  atlas: {
    nodes: new Map(
      NODES.map((name, index) => {
        const publicAddress = index % 2 === 0 ? `2001:db8::${index}` : `192.0.2.${index}`;
        return [name, { zone: "fra", publicAddress, isIngress: true, isDns: true } as AtlasNode];
      }),
    ),
    names: {
      zones: [{ name: "fra", cost: { compute: 1, memory: 1 }, ranges: ["192.0.2.0/24", "::/0"] }],
      apexes: APEXES.map((name) => ({ name, bias: "compute", fallsBack: false })),
      domains: [],
      ports: { ingress: [], dns: [] },
    },
  },
  gossip: {
    member: (name) => ({ name, address: "", health: "alive", parts: {} }),
    roundTripMs: () => 1,
  },
};
const placement = { node: "n1", address: "10.42.0.2", token: "t" };
const instances = { 0: { addresses: ["10.30.0.2"], turn: 1, placement } };
const services = new Map([["web.default", { roundRobin: ["10.30.0.1"], closest: [], instances }]]);

export function draw(dice: Dice): Input {
  const prefix = dice.pick([
    "",
    "",
    ...words("PROX. mem. n1.ns. 0. closest."),
    `${"x".repeat(63)}.`,
  ]);
  const question = {
    name: prefix + dice.pick([...APEXES, "web.default.local"]),
    type: dice.pick(words("A AAAA NS SOA ANY AXFR TXT")),
  } as Question;
  const [ip, sourcePrefixLength] = dice.pick([
    ["192.0.2.0", 24],
    ["2001:db8::", 56],
  ]);
  const options = [{ code: 8, ip, sourcePrefixLength }].slice(dice.below(2));
  const edns = { type: "OPT", name: ".", udpPayloadSize: dice.pick([0, 600, 4096]), options };
  const additionals = dice.oneIn(2) ? [edns as unknown as Answer] : [];
  const bytes = dnsPacket.encode({ id: 7, questions: [question], additionals });
  return { query: (dice.oneIn(10) ? bytes : damageBytes(dice, bytes)).toString("latin1") };
}

export function check({ query = "" }: Input) {
  const bytes = Buffer.from(query, "latin1");
  const overUdp = replyTo(outlook, bytes, { address: "192.0.2.1", transport: "udp" });
  const overTcp = replyTo(outlook, bytes, { address: "2001:db8::1", transport: "tcp" });
  const read = queryIn(bytes);
  const local = read && localReplyTo(read, services);
  if (overUdp) assertAnswers(bytes, overUdp, roomIn(bytes));
  if (overTcp) assertAnswers(bytes, overTcp, 0xffff);
  if (local) assertAnswers(bytes, local, roomIn(bytes));
  return overUdp !== undefined;
}

function roomIn(query: Buffer) {
  const edns = dnsPacket.decode(query).additionals?.find((it) => it.type === "OPT");
  return Math.min(Math.max(edns?.udpPayloadSize ?? 0, 512), EDNS_BYTES);
}

function assertAnswers(query: Buffer, reply: Buffer, room: number) {
  assert.ok(reply.length <= room, "the reply is too large");
  const { type, id, questions = [] } = dnsPacket.decode(reply);
  assert.equal(dnsPacket.decode.bytes, reply.length, "the reply has bytes left over");
  assert.deepEqual([type, id], ["response", query.readUInt16BE()]);
  assert.equal(reply[2]! & 0x78, query[2]! & 0x78, "the reply has another opcode");
  if (questions.length === 0) return;

  // A resolver takes only a reply that has its very question.
  let end = HEADER_BYTES;
  while (reply[end] !== 0) end += 1 + reply[end]!;
  const questionIn = (bytes: Buffer) => bytes.subarray(HEADER_BYTES, end + 5).toString("hex");
  assert.equal(questionIn(reply), questionIn(query), "the reply has another question");
}
