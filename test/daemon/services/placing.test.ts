import fc from "fast-check";
import { expect, test } from "vitest";
import { shareOf, weightsOf, withShare } from "../../../apis/traffic.ts";
import { ErrorWatch } from "../../../daemon/services/error-watch.ts";
import { Placer, type Demand, type Host, type Room } from "../../../daemon/services/placing.ts";
import type { Instance } from "../../../daemon/services/records.ts";
import { sizesFor } from "../../../daemon/services/sizing.ts";

const GiB = 2 ** 30;
const SEEDED = { seed: 9, numRuns: 300 };

function host(name: string, more: Partial<Host & Room> = {}): Host {
  const room = {
    memory: { total: 8 * GiB, free: 4 * GiB },
    bandwidth: { total: 1000, free: 1000 },
  };
  const measure = () => structuredClone({ ...room, ...more });
  return { name, zone: name[0], presence: "up", isSettled: true, measure, ...more };
}

/** Rounds of the leader's, between which instances become ready. */
class Site {
  instances: Instance[] = [];
  readonly ready = new Set<string>();
  readonly stumbled = new Set<string>();
  hosts: Host[];
  demand: Demand;

  constructor(hosts: Host[], demand: Partial<Demand>) {
    this.hosts = hosts;
    const usual = { version: "1", makeUp: "a", memory: GiB, bandwidth: 0, size: 1 };
    this.demand = { ...usual, objectionTo: () => undefined, ...demand };
  }

  get nodes() {
    return this.instances
      .map(({ node }) => node)
      .sort()
      .join(" ");
  }

  round() {
    const isReady = ({ token }: Instance) => this.ready.has(token);
    const wasEverReady = (it: Instance) => isReady(it) || this.stumbled.has(it.token);
    const ground = { hosts: this.hosts, isReady, wasEverReady, takenNumbers: [] };
    const placer = new Placer(this.instances, ground);
    placer.meet([this.demand]);
    this.instances = placer.instances;
    return placer.lacks;
  }

  settle() {
    for (let rounds = 0; rounds < 30; rounds++) {
      this.round();
      for (const { token } of this.instances) this.ready.add(token);
    }
    return this.nodes;
  }
}

test.each([
  [{ a: 100 }, 0, 10, { a: 1 }],
  [{ a: 100 }, 3, 10, { a: 3 }],
  [{ a: 90, b: 10 }, 2, 10, { a: 2, b: 1 }],
  [{ a: 70, b: 30 }, 10, 20, { a: 7, b: 3 }],
  [{ a: 50, b: 50 }, 3, 3, { a: 1, b: 2 }],
  [{ a: 99, b: 1 }, 1, 1, { a: 1, b: 1 }],
])("%j with from %i to %i instances has %j", (weights, min, max, sizes) => {
  expect(Object.fromEntries(sizesFor(weights, { size: min, ceiling: max }))).toEqual(sizes);
});

test("a share is exact, the rest adds up, and no split has too few instances", () => {
  const splits = fc.dictionary(
    fc.constantFrom("a", "b", "constructor"),
    fc.integer({ min: 1, max: 999 }),
    { minKeys: 1 },
  );
  const property = fc.property(splits, fc.nat(100), fc.nat(20), (given, percent, min) => {
    const split = withShare(weightsOf(Object.entries(given)), "new", percent);
    expect(Object.values(split).reduce((a, b) => a + b)).toBe(100);
    expect(shareOf(split, "new")).toBe(percent / 100);
    const sizes = [...sizesFor(split, { size: min, ceiling: Math.max(min, 1) }).values()];
    expect(sizes.reduce((a, b) => a + b)).toBe(Math.max(min, sizes.length));
  });
  fc.assert(property, SEEDED);
});

test("instances spread over Zones, then over nodes, and go where most is free", () => {
  const busy = { bandwidth: { total: 1000, free: 100 } };
  const full = { memory: { total: 8 * GiB, free: GiB } };
  const hosts = [host("a1", busy), host("a2"), host("a3", full), host("b1")];
  expect(new Site(hosts, { size: 2 }).settle()).toBe("a2 b1");
  expect(new Site(hosts, { size: 4 }).settle()).toBe("a2 a3 b1 b1");
});

test("what is lacking is said of each node", () => {
  const hosts = [
    host("a1"),
    host("a2", { presence: "gone" }),
    host("b1", { bandwidth: { total: 100, free: 9 } }),
  ];
  expect(new Site(hosts, { size: 3, memory: 3 * GiB, bandwidth: 10 }).round()).toEqual([
    {
      version: "1",
      count: 2,
      reason:
        "a1 lacks 3Gi of free memory (the most is 1024Mi); a2 is not up; b1 lacks 10 Mbit/s of free bandwidth",
    },
  ]);
});

test("a lost instance is kept until its replacement is ready, and its Zone is filled again later", () => {
  const site = new Site([host("a1"), host("b1")], { size: 2 });
  const lose = () => {
    site.hosts = [host("a1"), host("b1", { presence: "gone" })];
    site.round();
  };
  site.settle();
  const before = site.instances;
  lose();
  expect(site.nodes).toBe("a1 a1 b1");
  site.hosts = [host("a1"), host("b1", { isSettled: false })];
  site.round();
  expect(site.instances).toEqual(before);

  lose();
  expect(site.settle()).toBe("a1 a1");
  site.hosts = [host("a1"), host("b1", { isSettled: false })];
  expect(site.settle()).toBe("a1 a1");
  site.hosts = [host("a1"), host("b1")];
  expect(site.settle()).toBe("a1 b1");
});

test("an instance that waits for its replacement is kept through a crash, if it has ever been ready", () => {
  const site = new Site([host("a1")], {});
  site.settle();
  const [{ token }] = site.instances as [Instance];
  site.ready.delete(token);
  site.stumbled.add(token);
  for (const makeUp of ["b", "c"]) {
    site.demand.makeUp = makeUp;
    site.round();
    expect(site.instances).toMatchObject([{ token }, { makeUp }]);
  }
});

test("no change but a node's death lowers the number that are ready, and all comes to rest", () => {
  const NAMES = ["a1", "a2", "b1", "c1"];
  const change = fc.record({
    drained: fc.subarray(NAMES),
    makeUp: fc.constantFrom("a", "b"),
    readies: fc.nat(2),
  });
  const property = fc.property(
    fc.integer({ min: 1, max: 4 }),
    fc.array(change),
    (size, changes) => {
      const site = new Site(
        NAMES.map((name) => host(name)),
        { size },
      );
      site.settle();
      for (const { drained, makeUp, readies } of changes) {
        const objectionTo = ({ name }: Host) => (drained.includes(name) ? "is drained" : undefined);
        site.demand = { ...site.demand, makeUp, objectionTo };
        site.round();
        const waiting = site.instances.filter(({ token }) => !site.ready.has(token));
        expect(site.instances.length - waiting.length).toBeGreaterThanOrEqual(size);
        expect(site.instances.length).toBeLessThanOrEqual(2 * size);
        for (const { token } of waiting.slice(0, readies)) site.ready.add(token);
      }
      site.demand.objectionTo = () => undefined;
      site.settle();
      const atRest = site.instances;
      site.round();
      expect(site.instances).toEqual(atRest);
      expect(new Set(atRest.map(({ number }) => number)).size).toBe(size);
    },
  );
  fc.assert(property, SEEDED);
});

test.each([
  ["all fail", [3, 3], [100, 0], true],
  ["one fails", [10, 1], [100, 0], false],
  ["one in twenty fails", [1000, 50], [9000, 0], true],
  ["as many fail as of the others", [100, 24], [900, 180], false],
  ["as many fail as did before the deploy", [100, 12], [0, 0], false],
])("the alarm, when %s", (_, own, others, isRaised) => {
  const tally = ([requests, errors]: number[], more = [0, 0]) => ({
    requests: requests! + more[0]!,
    errors: errors! + more[1]!,
  });
  const watch = new ErrorWatch("2");
  watch.take("n1", { 1: tally([500, 50]), 2: tally([40, 40]) });
  watch.take("n1", { 1: tally([500, 50], others), 2: tally([40, 40], own) });
  expect(watch.alarm !== undefined).toBe(isRaised);
});
