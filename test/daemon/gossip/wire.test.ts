import fc from "fast-check";
import { expect, test } from "vitest";
import { seal, unseal } from "../../../daemon/gossip/cipher.ts";
import type { Rumour } from "../../../daemon/gossip/member.ts";
import type { Body, Packet } from "../../../daemon/gossip/message.ts";
import { Protocol } from "../../../daemon/gossip/protocol.ts";
import { decode, encode } from "../../../daemon/gossip/wire.ts";
import { seeded } from "./simulator.ts";

const sender: Rumour = {
  name: "a",
  address: "[::1]:1",
  health: "alive",
  parts: { agent: true, store: false },
  incarnation: 7,
  witnesses: [],
};
const suspect: Rumour = { ...sender, name: "c", health: "suspect", parts: {}, witnesses: [1, 2] };
const challenge: Packet = { from: "a", to: "b", serial: 3, returnPass: { ticket: 4, count: 5 } };
const bodies: Body[] = [
  { kind: "ping", sequence: 1, digest: 2 ** 32 - 1 },
  { kind: "ack", sequence: 1, digest: 0 },
  { kind: "ping-for", sequence: 1, target: { name: "c", address: "c.test:65535" } },
  { kind: "nack", sequence: 2 ** 32 - 1 },
  { kind: "gossip" },
  { kind: "pull", buckets: Array.from({ length: 128 }, (_, index) => index) },
  { kind: "state" },
];
const packets = bodies.map((body): Packet => {
  const message = { body, sender, rumours: [suspect] };
  return { ...challenge, content: { pass: { ticket: 2 ** 48 - 1, count: 6 }, message } };
});
const [oldKey, newKey] = [Buffer.alloc(32, 1), Buffer.alloc(32, 2)];

test("every kind of packet reads back as it was written", () => {
  const all = [challenge, ...packets];
  expect(all.map((packet) => decode(encode(packet)))).toEqual(all);
});

test("a datagram of version 1 stays readable", () => {
  const datagram = Buffer.from(
    "Adoam3IVaG564fhi7muK6GmHal2kdOK4tYDaNrQxDMjivXbh1i8NMYXBClKxvS2pPnloYN" +
      "nUFBPrsA02+7wz1gJSZ4FmBaeU2SFTEAA5faDZeXBNNICpAZexCse7E02ET/S9KsEwc5QR" +
      "ZO5932nikL6rpDiCJkCOm0yJNsYUG9YuIHreTz9fsUYHXu4kvg==",
    "base64",
  );
  expect(decode(unseal(datagram, [oldKey])!)).toEqual(packets[0]);
});

test("a datagram opens under any accepted key, and under no other", () => {
  const plain = Buffer.from("a readable secret");
  const datagram = seal(plain, oldKey);
  expect(unseal(datagram, [newKey, oldKey])).toEqual(plain);
  expect(unseal(datagram, [newKey])).toBeUndefined();
  expect(datagram.includes("secret")).toBe(false);
  expect(seal(plain, oldKey).subarray(17)).not.toEqual(datagram.subarray(17));
});

test("a datagram with any byte changed, or cut short anywhere, does not open", () => {
  const datagram = seal(encode(challenge), oldKey);
  const damaged = [...datagram].flatMap((byte, index) => [
    Buffer.from(datagram.with(index, byte ^ 1)),
    datagram.subarray(0, index),
  ]);
  expect(damaged.filter((bytes) => unseal(bytes, [oldKey]))).toEqual([]);
});

test("a damaged packet from a holder of the key is refused, or handled without harm", () => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 });
  let handled = 0;
  const property = fc.property(fc.constantFrom(...packets), edits, (original, changes) => {
    const bytes = encode(original);
    for (const [index, byte] of changes) bytes[index % bytes.length] = byte;
    const packet = decode(bytes);
    if (!packet?.content) return;

    const protocol = new Protocol({ name: "b", address: "b.test:1" }, seeded(1), 0);
    const [reply] = protocol.step({ kind: "packet", packet, source: "a.test:1" }, 0).packets;
    if (!reply) return;
    packet.content.pass = reply.packet.returnPass;
    const output = protocol.step({ kind: "packet", packet, source: "a.test:1" }, 0);
    for (const sent of output.packets) expect(decode(encode(sent.packet))).toBeDefined();
    handled++;
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
  expect(handled).toBeGreaterThan(50);
});
