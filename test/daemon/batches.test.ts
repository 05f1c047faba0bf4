import fc from "fast-check";
import { expect, test } from "vitest";
import { Fleet } from "../../apis/fleet.ts";
import { amountOf } from "../../apis/kinds/rollout.ts";
import { batchesFor, type Lineup } from "../../daemon/runs/batches.ts";

const NODES = [..."abcdefghij"];
const fleet = Fleet.withMembers(
  NODES.map((name) => ({ name, address: "", labels: {} })),
  [],
);
const none = new Set<string>();
const plain = { nodes: NODES, targets: 10, fleet, budgets: [], disrupted: none, paused: none };
const budget = (members: Iterable<string>, most: number) => ({
  group: "",
  most,
  members: new Set(members),
});

test.each<[string, Partial<Lineup>]>([
  ["abcdefghij", {}],
  ["a bc de fg hi j", { rollout: { batches: [{ count: 1 }, { percent: 25 }] } }],
  ["a b c d e f g h i j", { rollout: { batches: [{ percent: 1 }] } }],
  ["j cd abefghi", { rollout: { order: [{ nodes: ["j"] }, { nodes: ["d", "c", "j"] }] } }],
  ["adghij be cf", { budgets: [budget("abc", 1), budget("def", 1)] }],
  ["c adefghij b", { budgets: [budget("abc", 1)], disrupted: new Set("c") }],
  ["b cdefghij a", { rollout: { batches: [{ count: 1 }, { count: 9 }] }, paused: new Set("a") }],
  ["bcdefghija", { paused: new Set("a") }],
])("%s", (expected, lineup) => {
  const batches = batchesFor({ ...plain, rollout: undefined, ...lineup });
  expect(batches.map((batch) => batch.join("")).join(" ")).toBe(expected);
});

test("a whole batch of two is 20% of ten targets, which 30% allows", () => {
  expect([30, 20, 19].map((percent) => amountOf({ percent }, 10))).toEqual([3, 2, 1]);
});

test("each node is in one batch, and no batch is larger than any budget", () => {
  const some = fc.subarray(NODES);
  const budgets = fc.array(fc.tuple(some, fc.integer({ min: 1, max: 4 })), { maxLength: 4 });
  const property = fc.property(budgets, some, some, some, (given, first, disrupted, paused) => {
    const lineup = {
      ...plain,
      rollout: { order: [{ nodes: first }] },
      budgets: given.map(([members, most]) => budget(members, most)),
      disrupted: new Set(disrupted),
      paused: new Set(paused),
    };
    const batches = batchesFor(lineup);
    expect(batches.flat().sort()).toEqual(NODES);
    for (const { members, most } of lineup.budgets) {
      const sizes = batches.map((batch) => batch.filter((node) => members.has(node)).length);
      expect(Math.max(...sizes)).toBeLessThanOrEqual(most);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
