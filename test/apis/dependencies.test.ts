import fc from "fast-check";
import { expect, test } from "vitest";
import {
  cycleAmong,
  dependencyCycle,
  describeCycle,
  inDependencyOrder,
} from "../../apis/dependencies.ts";

const graphs = fc.array(fc.array(fc.nat(9).map(String), { maxLength: 2 }), { maxLength: 10 });

test("a cycle is found whenever there is one, and otherwise the order puts needs first", () => {
  fc.assert(
    fc.property(graphs, (needs) => {
      const names = needs.map((_, index) => `${index}`);
      const needsOf = (name: string) => needs[Number(name)] ?? [];
      const cycle = cycleAmong(names, needsOf);
      expect(cycle !== undefined).toBe(names.some((name) => dependencyCycle(name, needsOf)));
      cycle?.forEach((name, at) => expect(needsOf(name)).toContain(cycle[(at + 1) % cycle.length]));
      if (cycle) return;

      const order = inDependencyOrder(names, (name) => ({
        namespace: "",
        name,
        dependsOn: needsOf(name),
      }));
      expect(order.toSorted()).toEqual(names);
      for (const [at, name] of order.entries()) {
        expect(order.slice(at).filter((it) => needsOf(name).includes(it))).toEqual([]);
      }
    }),
    { seed: 11, numRuns: 300 },
  );
});

test("a chain may be longer than the stack is deep, and is told in short", () => {
  const length = 50_000;
  const cycle = cycleAmong(["0"], (name) => [`${(Number(name) + 1) % length}`]) ?? [];
  expect(cycle).toHaveLength(length);
  expect(describeCycle(cycle, "1")).toMatch(/^1 -> 2 -> .{50,120} -> \.\.\. -> 0 -> 1$/);
});
