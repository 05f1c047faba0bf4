import fc from "fast-check";
import { expect, test } from "vitest";
import {
  changeScript,
  programIn,
  wholeScript,
} from "../../../daemon/agent/network/balancer-script.ts";
import { useHost } from "../support/host.ts";

const host = useHost();

const workloads = fc.subarray(["10.42.0.2", "10.42.0.3", "10.42.0.66"], { minLength: 1 });
const program = fc
  .tuple(
    fc.dictionary(fc.constantFrom("10.30.0.1", "10.30.0.2", "10.30.0.3"), workloads),
    workloads,
  )
  .map(([leads, local]) => ({ rotation: new Map(Object.entries(leads)), local: new Set(local) }));

const listingAfter = async (scripts: string[][]) => {
  const commands = scripts.map(
    (lines) => `nft -f - <<END\n${lines.join("\n")}\nEND\nnft -j list table ip test`,
  );
  return (await host.sh(commands.join("\n"))).trim().split("\n").map(programIn);
};

test("each change leaves the kernel with just the table that is wanted", async () => {
  const programs = fc.sample(program, { seed: 8, numRuns: 30 });
  const scripts = programs.map((wanted, index) =>
    index === 0
      ? wholeScript("test", "lab", wanted)
      : changeScript("test", programs[index - 1]!, wanted),
  );
  expect(await listingAfter(scripts)).toEqual(programs);
});

test.each([
  "flush chain ip test balance",
  "insert rule ip test to-10.30.0.1 drop",
  "flush chain ip test to-10.30.0.1",
  "delete element ip test several { 10.30.0.1 }",
  "add element ip test single { 10.30.0.9 : 10.0.0.1 }",
])("%s is seen", async (edit) => {
  const wanted = {
    rotation: new Map([["10.30.0.1", ["10.42.0.2", "10.42.0.3"]]]),
    local: new Set<string>(),
  };
  const [before, after] = await listingAfter([wholeScript("test", "lab", wanted), [edit]]);
  expect(before).toEqual(wanted);
  expect(after).not.toEqual(wanted);
});
