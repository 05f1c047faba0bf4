import fc from "fast-check";
import { expect, test } from "vitest";
import type { Message, Packet } from "../../../daemon/gossip/message.ts";
import { MAX_LINKS, ReplayGuard } from "../../../daemon/gossip/replay-guard.ts";
import { seeded } from "./simulator.ts";

const random = seeded(1);
const guard = (name: string) => new ReplayGuard(name, random);
const wrap = (sender: ReplayGuard, to = "b") =>
  sender.wrap({ to: { name: to, address: "there" }, message: {} as Message }).packet;
const admits = (receiver: ReplayGuard, packet: Packet) =>
  receiver.admit(packet, "here").message !== undefined;

/** Sends one message, meeting the challenge if there is one. Gives the packet that got in. */
function deliver(sender: ReplayGuard, receiver: ReplayGuard) {
  const first = wrap(sender);
  const { message, reply } = receiver.admit(first, "here");
  if (message) return first;
  const second = sender.admit(reply!.packet, "there").reply!.packet;
  expect(admits(receiver, second)).toBe(true);
  return second;
}

test("a packet gets in once, at the node it was meant for, until that node restarts", () => {
  const [a, b] = [guard("a"), guard("b")];
  const packet = deliver(a, b);
  expect(b.admit(packet, "here")).toEqual({});
  expect(a.admit(packet, "here")).toEqual({});
  expect(guard("c").admit(packet, "here")).toEqual({});

  const restarted = guard("b");
  expect(admits(restarted, packet)).toBe(false);
  deliver(a, restarted);
  expect(admits(restarted, packet)).toBe(false);
});

test("the answer to a packet needs no challenge of its own", () => {
  const [a, b] = [guard("a"), guard("b")];
  deliver(a, b);
  expect(admits(a, wrap(b, "a"))).toBe(true);
});

test("a sender that restarts is heard again, and its old packets are not", () => {
  const [a, b] = [guard("a"), guard("b")];
  const old = Array.from({ length: 50 }, () => deliver(a, b));
  deliver(guard("a"), b);
  expect(old.filter((packet) => admits(b, packet))).toEqual([]);
});

test("a challenge is met only once", () => {
  const a = guard("a");
  const challenge = guard("b").admit(wrap(a), "here").reply!.packet;
  expect(a.admit(challenge, "there").reply).toBeDefined();
  expect(a.admit(challenge, "there")).toEqual({});
});

test("packets may overtake each other, within the window", () => {
  const [a, b] = [guard("a"), guard("b")];
  deliver(a, b);
  const newestFirst = Array.from({ length: 40 }, () => wrap(a)).reverse();
  expect(newestFirst.filter((packet) => admits(b, packet))).toEqual(newestFirst.slice(0, 32));
});

test("a peer that was crowded out of memory is challenged again, and cannot be replayed", () => {
  const [a, b] = [guard("a"), guard("b")];
  const packet = deliver(a, b);
  for (let index = 0; index < MAX_LINKS; index++) wrap(b, `other-${index}`);
  expect(b.admit(packet, "here")).toEqual({ reply: expect.anything() });
  deliver(a, b);
  expect(admits(b, packet)).toBe(false);
});

test("whatever is lost, reordered, repeated or restarted, no packet gets in twice", () => {
  const kinds = fc.constantFrom("send", "send", "latest", "latest", "any", "any", "restart");
  const history = fc.array(fc.tuple(kinds, fc.nat()), { minLength: 100, maxLength: 300 });
  const property = fc.property(history, (steps) => {
    const guards: Record<string, ReplayGuard> = { a: guard("a"), b: guard("b") };
    const admitted = [deliver(guards.a!, guards.b!)];
    const recorded = [...admitted];
    for (const [kind, choice] of steps) {
      const [name, other] = choice % 2 === 0 ? ["a", "b"] : ["b", "a"];
      if (kind === "restart") guards[name] = guard(name);
      else if (kind === "send") recorded.push(wrap(guards[name]!, other));
      else {
        const packet = recorded.at(kind === "latest" ? -1 : choice % recorded.length)!;
        const { message, reply } = guards[packet.to]!.admit(packet, "here");
        if (message) admitted.push(packet);
        if (reply) recorded.push(reply.packet);
      }
    }
    expect(new Set(admitted).size).toBe(admitted.length);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
