import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_DATAGRAM_BYTES } from "../../../daemon/gossip/wire.ts";
import { addressOf, cluster, namesOf, Simulator } from "./simulator.ts";

/** Raise it after a change to the protocol, to try many more cases. */
const EFFORT = Number(process.env.TEND_GOSSIP_EFFORT ?? 1);

const seeds = fc.noBias(fc.nat(1_000_000));
const sizes = (min: number, max: number) => fc.integer({ min, max }).map(namesOf);

function check<T>(cases: fc.Arbitrary<T>, numRuns: number, run: (value: T, seed: number) => void) {
  const parameters = { seed: 1, numRuns: numRuns * EFFORT, endOnFailure: true };
  fc.assert(fc.property(cases, seeds, run), parameters);
}

function seenAs(simulator: Simulator, health: string) {
  return simulator.sightings.filter((sighting) => sighting.health === health);
}

test("a killed or frozen node is dead everywhere within 6 s, and nobody else is suspected", () => {
  check(fc.tuple(sizes(2, 5), fc.constantFrom("kill", "freeze")), 60, ([names, fault], seed) => {
    const simulator = cluster(seed, names);
    const [victim, ...others] = names;
    simulator[fault](victim!);
    simulator.advance(6000);
    for (const name of others) expect(simulator.view(name, victim!)?.health).toBe("dead");
    expect(simulator.sightings.filter(({ name }) => name !== victim)).toEqual([]);
  });
});

test.each([
  { size: 3, killed: 2, limitMs: 6000 },
  { size: 5, killed: 2, limitMs: 6000 },
  { size: 5, killed: 4, limitMs: 9000 },
])("$killed of $size are dead within $limitMs ms", ({ size, killed, limitMs }) => {
  check(sizes(size, size), 20, (names, seed) => {
    const simulator = cluster(seed, names);
    const victims = names.slice(0, killed);
    for (const name of victims) simulator.kill(name);
    simulator.advance(limitMs);
    expect(simulator.allSee(victims, "dead")).toBe(true);
  });
});

test("a joiner that knows one node and the cluster know each other within 200 ms", () => {
  check(sizes(1, 4), 40, (names, seed) => {
    const simulator = cluster(seed, names);
    simulator.start("joiner");
    simulator.introduce("joiner", ["node-0"]);
    simulator.advance(200);
    expect(simulator.allSee([...names, "joiner"], "alive")).toBe(true);
  });
});

test("stalls of 2 s, again and again, get nobody declared dead", () => {
  check(fc.tuple(sizes(2, 5), fc.integer({ min: 50, max: 2000 })), 20, ([names, gapMs], seed) => {
    const simulator = cluster(seed, names);
    for (let stall = 0; stall < 4; stall++) {
      simulator.freeze("node-0");
      simulator.advance(2000);
      simulator.thaw("node-0");
      simulator.advance(gapMs);
    }
    simulator.advance(5000);
    expect(seenAs(simulator, "dead")).toEqual([]);
    expect(simulator.allSee(names, "alive")).toBe(true);
  });
});

test("a thawed node is alive again within a second, and suspects nobody", () => {
  check(fc.tuple(sizes(2, 5), fc.integer({ min: 300, max: 20_000 })), 25, ([names, ms], seed) => {
    const simulator = cluster(seed, names);
    simulator.freeze("node-0");
    simulator.advance(ms);
    simulator.thaw("node-0");
    simulator.advance(1000);
    expect(simulator.allSee(names, "alive")).toBe(true);
    simulator.advance(5000);
    expect(simulator.sightings.filter(({ name }) => name !== "node-0")).toEqual([]);
  });
});

test("time that a node spends frozen does not count against those it suspects", () => {
  check(sizes(2, 2), 10, (names, seed) => {
    const simulator = cluster(seed, names);
    simulator.freeze("node-1");
    simulator.until(() => simulator.view("node-0", "node-1")?.health === "suspect", 2000);
    simulator.freeze("node-0");
    simulator.thaw("node-1");
    simulator.advance(10_000);
    simulator.thaw("node-0");
    simulator.advance(5000);
    expect(seenAs(simulator, "dead").filter(({ name }) => name === "node-1")).toEqual([]);
  });
});

test("a slow node neither dies nor gets others declared dead, and still notices a death", () => {
  check(fc.tuple(sizes(3, 6), fc.integer({ min: 100, max: 900 })), 12, ([names, lagMs], seed) => {
    const simulator = cluster(seed, names);
    simulator.slow("node-0", lagMs);
    simulator.advance(20_000);
    expect(seenAs(simulator, "dead")).toEqual([]);
    simulator.kill("node-1");
    expect(simulator.until(() => simulator.allSee(["node-1"], "dead"), 20_000)).toBeLessThan(
      20_000,
    );
  });
});

test("loss of up to 15%, delay and duplication get nobody declared dead", () => {
  const networks = fc.record({
    loss: fc.integer({ min: 0, max: 15 }).map((percent) => percent / 100),
    duplication: fc.constantFrom(0, 0.2),
    delayMs: fc.integer({ min: 1, max: 150 }),
  });
  check(fc.tuple(sizes(2, 8), networks), 15, ([names, network], seed) => {
    const simulator = cluster(seed, names);
    Object.assign(simulator.network, network);
    simulator.advance(30_000);
    expect(seenAs(simulator, "dead")).toEqual([]);
  });
});

test("each side of a partition buries the other and only the other, and it heals within 4 s", () => {
  check(fc.tuple(sizes(2, 6), fc.nat(), fc.boolean()), 20, ([names, split, isOneWay], seed) => {
    const simulator = cluster(seed, names);
    const side = names.slice(0, 1 + (split % (names.length - 1)));
    const rest = names.slice(side.length);
    if (isOneWay) simulator.cut(side, rest);
    else simulator.partition(side);
    simulator.advance(20_000);
    for (const one of side) {
      for (const other of rest) expect(simulator.view(one, other)?.health).toBe("dead");
    }

    simulator.heal();
    simulator.advance(4000);
    expect(simulator.allSee(names, "alive")).toBe(true);
    const friendlyFire = seenAs(simulator, "dead").filter(
      ({ observer, name }) => side.includes(observer) === side.includes(name),
    );
    expect(friendlyFire).toEqual([]);
  });
});

test("a node that leaves, over a lossy network too, is never thought dead", () => {
  check(sizes(2, 12), 15, (names, seed) => {
    const simulator = cluster(seed, names);
    simulator.network.loss = 0.05;
    simulator.leave("node-0");
    simulator.advance(6000);
    expect(simulator.allSee(["node-0"], "left")).toBe(true);
    expect(seenAs(simulator, "dead")).toEqual([]);
  });
});

test("a dead node is found at the new address that it is introduced with", () => {
  const simulator = cluster(1, ["a", "b", "c"]);
  simulator.kill("c");
  simulator.advance(6000);
  const moved = { name: "c", address: "[2001:db8::1]:7946" };
  simulator.tell("a", { kind: "introduce", peers: [moved] });
  simulator.advance(1000);
  simulator.start(moved.name, moved.address);
  simulator.advance(3000);
  expect(simulator.view("b", "c")).toMatchObject({ ...moved, health: "alive" });
});

test("a day after its death a node is dropped, unless it was introduced", () => {
  const simulator = cluster(1, ["a", "b"]);
  simulator.start("stranger");
  simulator.introduce("stranger", ["a"]);
  simulator.advance(1000);
  simulator.kill("b");
  simulator.kill("stranger");
  simulator.advance(10_000);
  expect(simulator.view("a", "stranger")?.health).toBe("dead");
  simulator.nowMs += 24 * 60 * 60 * 1000;
  simulator.tell("a", { kind: "tick" });
  expect(simulator.view("a", "stranger")).toBeUndefined();
  expect(simulator.view("a", "b")?.health).toBe("dead");
});

test("after any run of faults, all agree on who runs and on the state of their parts", () => {
  const names = namesOf(5);
  const faults = fc.record({
    kind: fc.constantFrom("kill", "leave", "restart", "freeze", "isolate", "deafen", "parts"),
    name: fc.constantFrom(...names.slice(1)),
    thenMs: fc.nat(5000),
  });
  check(fc.array(faults, { minLength: 3, maxLength: 10 }), 25, (history, seed) => {
    const simulator = cluster(seed, names);
    Object.assign(simulator.network, { loss: 0.1, duplication: 0.1, delayMs: 40 });
    for (const [index, { kind, name, thenMs }] of history.entries()) {
      if (kind === "restart" || !simulator.running.includes(name)) {
        simulator.start(name);
        simulator.introduce(name, names);
      } else if (kind === "isolate") simulator.partition([name]);
      else if (kind === "deafen") simulator.cut(names, [name]);
      else if (kind === "parts") simulator.tell(name, { kind, parts: { [`part-${index}`]: true } });
      else simulator[kind](name);
      simulator.advance(thenMs);
    }
    simulator.heal();
    simulator.network.loss = 0;
    for (const name of simulator.running) simulator.thaw(name);
    simulator.advance(15_000);

    for (const observer of simulator.running) {
      for (const name of names) {
        const view = simulator.view(observer, name);
        if (simulator.running.includes(name)) expect(view).toEqual(simulator.view(name, name));
        else expect(view?.health).toBeOneOf(["dead", "left"]);
      }
    }
  });
});

test("members of the largest size still fit the packets", () => {
  const simulator = new Simulator(1);
  const traffic = simulator.meter();
  const parts = Object.fromEntries(namesOf(8).map((part) => [part.padEnd(16, "x"), true]));
  const peers = namesOf(6).map((name) => ({
    name: name.padEnd(63, "x"),
    address: `${name.padEnd(253, "x")}:65535`,
  }));
  for (const { name, address } of peers) {
    simulator.start(name, address);
    simulator.tell(name, { kind: "parts", parts });
    simulator.tell(name, { kind: "introduce", peers: peers.slice(0, 1) });
    simulator.advance(2000);
  }
  expect(simulator.allSee(simulator.running, "alive")).toBe(true);
  simulator.kill(peers[0]!.name);
  simulator.advance(8000);
  expect(simulator.allSee([peers[0]!.name], "dead")).toBe(true);
  expect(traffic.largest).toBeGreaterThan(1100);
  expect(traffic.largest).toBeLessThanOrEqual(MAX_DATAGRAM_BYTES);
});

test("in a cluster of 150 with 5% loss, a joiner learns everyone and a death is known to all", () => {
  const names = namesOf(150);
  const simulator = new Simulator(1);
  simulator.network.loss = 0.05;
  simulator.startFormed(names);
  simulator.start("joiner");
  simulator.introduce("joiner", ["node-1"]);
  simulator.advance(3000);
  expect(simulator.allSee([...names, "joiner"], "alive")).toBe(true);
  expect(simulator.view("joiner", "node-99")?.address).toBe(addressOf("node-99"));

  simulator.kill("node-0");
  expect(simulator.until(() => simulator.allSee(["node-0"], "dead"), 12_000)).toBeLessThan(12_000);
  expect(seenAs(simulator, "dead").filter(({ name }) => name !== "node-0")).toEqual([]);
});

test("a failed probe slows the prober only when its helpers sent no nack either", () => {
  function gapBetweenSuspicionsMs(victims: string[]) {
    const simulator = cluster(1, namesOf(4));
    for (const name of victims) simulator.freeze(name);
    // Nodes that nobody has heard of are probed first, one after the other.
    simulator.introduce("node-0", ["first", "second"]);
    simulator.advance(4000);
    const [first, second] = seenAs(simulator, "suspect").filter(
      ({ observer, name }) => observer === "node-0" && !name.startsWith("node"),
    );
    return second!.atMs - first!.atMs;
  }
  expect(gapBetweenSuspicionsMs([])).toBe(500);
  expect(gapBetweenSuspicionsMs(["node-1", "node-2", "node-3"])).toBe(1000);
});
