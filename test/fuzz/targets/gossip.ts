// Packets as they are after decryption, fed to one node's state machine while its clock runs.
import assert from "node:assert/strict";
import { SEAL_BYTES } from "../../../daemon/gossip/cipher.ts";
import { HEALTHS, isLive, type Rumour } from "../../../daemon/gossip/member.ts";
import type { Body, Message } from "../../../daemon/gossip/message.ts";
import { BUCKETS, Roster } from "../../../daemon/gossip/roster.ts";
import { Swim, type SwimInput } from "../../../daemon/gossip/swim.ts";
import {
  decode,
  encode,
  LAST_INCARNATION,
  MAX_DATAGRAM_BYTES,
} from "../../../daemon/gossip/wire.ts";
import { seeded } from "../../daemon/gossip/simulator.ts";
import { damageBytes } from "../damage.ts";
import type { Dice } from "../dice.ts";
import type { Input } from "../target.ts";

const SELF = { name: "self", address: "192.0.2.1:1" };
const NAMES = [SELF.name, "a", "b", "c", "__proto__", "é".repeat(31), "\uFEFFa"];
const ADDRESSES = ["192.0.2.2:1", "[2001:db8::1]:65535", `${"h".repeat(253)}:65535`];
const PARTS = ["agent", "__proto__", ...Array.from("abcdef", (letter) => letter.repeat(16))];
const NUMBERS = [0, 1, 1, 2, 3, LAST_INCARNATION - 1, LAST_INCARNATION];
const PASS = { ticket: 1, count: 1 };
const PACKETS_APART_MS = 700;
const MOST_TICKS_BETWEEN = 200;

function rumour(dice: Dice): Rumour {
  return {
    name: dice.pick(NAMES),
    address: dice.pick(ADDRESSES),
    health: dice.pick(HEALTHS),
    incarnation: dice.pick(NUMBERS),
    parts: Object.fromEntries(PARTS.slice(dice.below(9)).map((part) => [part, dice.oneIn(2)])),
    witnesses: dice.some(3, () => dice.pick(NUMBERS)).slice(1),
  };
}

function body(dice: Dice) {
  const sequence = dice.below(8);
  return dice.pick<Body>([
    { kind: dice.pick(["ping", "ack"] as const), sequence, digest: dice.pick(NUMBERS) },
    { kind: "ping-for", sequence, target: rumour(dice) },
    { kind: "nack", sequence },
    { kind: "pull", buckets: Array.from({ length: BUCKETS }, () => sequence) },
    { kind: dice.pick(["gossip", "state"] as const) },
  ]);
}

function bytesOf(message: Message, to: string) {
  const header = { from: message.sender.name, to, serial: 1, returnPass: PASS };
  return encode({ ...header, content: { pass: PASS, message } });
}

export function draw(dice: Dice): Input {
  const packets = dice.some(30, () => {
    const [sender, ...rumours] = dice.some(4, () => rumour(dice));
    const bytes = bytesOf({ body: body(dice), sender: sender!, rumours }, SELF.name);
    return (dice.oneIn(3) ? damageBytes(dice, bytes) : Buffer.from(bytes)).toString("latin1");
  });
  return Object.fromEntries(packets.entries());
}

export function check(packets: Input) {
  const swim = new Swim(SELF, seeded(1), 0);
  let nowMs = 0;
  let wereAllRead = true;
  for (const text of Object.values(packets)) {
    const packet = decode(Buffer.from(text, "latin1"));
    wereAllRead &&= packet !== undefined;
    if (packet) assert.deepEqual(decode(encode(packet)), packet);
    // The replay guard lets none in that has this node's own name.
    if (packet?.content && packet.from !== SELF.name) {
      step(
        swim,
        { kind: "message", message: packet.content.message, source: "192.0.2.9:1" },
        nowMs,
      );
    }
    const endMs = nowMs + PACKETS_APART_MS;
    for (let ticks = 0; swim.deadlineMs <= endMs; ticks++) {
      assert.ok(ticks < MOST_TICKS_BETWEEN, "the node never rests");
      nowMs = Math.max(nowMs, swim.deadlineMs);
      step(swim, { kind: "tick" }, nowMs);
    }
    nowMs = endMs;
  }
  return wereAllRead;
}

function step(swim: Swim, input: SwimInput, nowMs: number) {
  for (const { to, message } of swim.step(input, nowMs).outbox) {
    const bytes = bytesOf(message, to.name);
    assert.ok(bytes.length + SEAL_BYTES <= MAX_DATAGRAM_BYTES, "a packet is too large");
    assert.ok(decode(bytes), "a packet cannot be read");
  }
  const { roster } = swim;
  const { name, address, health } = roster.self;
  assert.deepEqual({ name, address, health }, { ...SELF, health: "alive" });
  assert.ok(Number.isFinite(swim.deadlineMs), "the node never wakes");

  const afresh = new Roster(roster.self, seeded(1));
  for (const member of roster.all()) afresh.set(member);
  assert.equal(roster.digest, afresh.digest);
  assert.equal(roster.liveCount, roster.all().filter(isLive).length);
}
