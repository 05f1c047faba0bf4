import { expect, test } from "vitest";
import { editedSource, SAFEGUARDS } from "./host/variant.ts";
import { OUTAGES, scheduleOf, STRAINS } from "./schedule.ts";

const NODES = ["n1", "n2", "n3", "n4"];
const MINUTE_MS = 60_000;

test("the schedule follows from the seed, and a longer one begins as a shorter does", () => {
  const lanes = scheduleOf(7, NODES, MINUTE_MS);
  const longer = scheduleOf(7, NODES, 5 * MINUTE_MS);
  expect(longer.map((lane, index) => lane.slice(0, lanes[index]!.length))).toEqual(lanes);
  expect(scheduleOf(8, NODES, MINUTE_MS)).not.toEqual(lanes);
});

test.each([1, 2, 3])("three minutes of the seed %d have every fault", (seed) => {
  const blows = scheduleOf(seed, NODES, 3 * MINUTE_MS).flatMap((lane) =>
    lane.flatMap((it) => it.blows),
  );
  expect(new Set(blows.map(({ fault }) => fault))).toEqual(new Set([...OUTAGES, ...STRAINS]));
});

test.each(Object.entries(SAFEGUARDS))("the daemon can still be built without its %s", (_, edit) => {
  expect(editedSource(edit)).toContain(edit.to);
});
