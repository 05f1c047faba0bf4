import dnsPacket from "dns-packet";
import { expect, test } from "vitest";
import { localReplyTo } from "../../../daemon/agent/network/names/zone.ts";
import { queryIn } from "../../../daemon/dns/messages.ts";
import { replyTo } from "../../../daemon/dns/replies.ts";
import type { Outlook } from "../../../daemon/dns/steering.ts";

const apexes = [{ name: "kit.local", bias: "compute", fallsBack: false }];
const outlook = { atlas: { nodes: new Map(), names: { zones: [], apexes } } } as unknown as Outlook;

function queryFor(labels: string[], { opcode = 0, questionClass = 1 } = {}) {
  const name = labels.map((label) => String.fromCharCode(label.length) + label).join("");
  const header = Buffer.of(0, 7, opcode << 3, 0, 0, 1, 0, 0, 0, 0, 0, 0);
  return Buffer.concat([header, Buffer.from(name, "latin1"), Buffer.of(0, 0, 1, 0, questionClass)]);
}

function repliesTo(query: Buffer) {
  const asker = { address: "192.0.2.1", transport: "udp" } as const;
  return [replyTo(outlook, query, asker)!, localReplyTo(queryIn(query)!, new Map())!];
}

test.each([
  ["bytes that are not UTF-8", queryFor(["\xfa".repeat(63), "kit", "local"]), "NXDOMAIN"],
  ["a label that ends in a dot", queryFor(["a.", "kit", "local"]), "NXDOMAIN"],
  ["a dot that would put it in the zone", queryFor(["a.kit", "local"]), "REFUSED"],
  ["a sign whose lower case is a letter", queryFor(["\xe2\x84\xaait", "local"]), "REFUSED"],
  ["an unknown class", queryFor(["kit", "local"], { questionClass: 9 }), "REFUSED"],
])("a question with %s is given back as it came", (_, query, rcode) => {
  const replies = repliesTo(query);
  expect(replies.map((it) => dnsPacket.decode(it))).toMatchObject([
    { rcode },
    { rcode: "NXDOMAIN" },
  ]);
  for (const reply of replies) expect(reply.subarray(12, query.length)).toEqual(query.subarray(12));
});

test("a reply has its query's opcode", () => {
  for (const reply of repliesTo(queryFor(["kit", "local"], { opcode: 5 }))) {
    expect(dnsPacket.decode(reply)).toMatchObject({ opcode: "UPDATE", rcode: "NOTIMP" });
  }
});

test("a name that points into the header is malformed", () => {
  const query = Buffer.concat([queryFor([]).subarray(0, 12), Buffer.of(0xc0, 0, 0, 1, 0, 1)]);
  for (const reply of repliesTo(query)) {
    expect(dnsPacket.decode(reply)).toMatchObject({ rcode: "FORMERR", questions: [] });
  }
});
