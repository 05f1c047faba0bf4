import { expect, onTestFinished, test } from "vitest";
import { Cage, TOO_LARGE, TOO_SLOW } from "./cage.ts";
import { campaign, type Finding } from "./campaign.ts";

const FAULTY = new URL("faulty-target.ts", import.meta.url).href;
const CAPS = { milliseconds: 5000, mebibytes: 160 };

function cageWith(caps = CAPS) {
  const cage = new Cage(FAULTY, caps);
  onTestFinished(() => cage.close());
  return cage;
}

test("a hang is ended, and the next input is checked as ever", async () => {
  const cage = cageWith({ ...CAPS, milliseconds: 200 });
  expect(await cage.check({ text: "spin" })).toMatchObject({ fault: { kind: TOO_SLOW } });
  expect(await cage.check({ text: "b" })).toEqual({ isTaken: true });
});

test.each(["fill the heap", "fill buffers"])("an input that would %s is stopped", async (text) => {
  expect(await cageWith().check({ text })).toMatchObject({ fault: { kind: TOO_LARGE } });
});

test("a bug is told of once, with the least input that shows it", async () => {
  const findings: Finding[] = [];
  const plan = { seed: 1, caps: CAPS, seconds: 60, shrinkSeconds: 60, mostInputs: 20 };
  const { faults } = await campaign(FAULTY, plan, (finding) => findings.push(finding));
  expect(faults).toBeGreaterThan(1);
  expect(findings.map(({ input }) => input)).toEqual([{ text: "a!" }]);
});
