// Needs to open /dev/fuse, which some machines allow to root alone.
import { join } from "node:path";
import { expect, test } from "vitest";
import { launch, ok } from "../support/cli.ts";
import { helper } from "../support/helpers.ts";
import { temporaryFolder } from "../support/temporary.ts";

test("a hung mount costs only its own facts, and nothing piles up behind it", async () => {
  const folder = temporaryFolder({ "hung/x": "", "healthy/x": "", "facts/x": "" });
  const [hung, healthy, custom] = ["hung", "healthy", "facts"].map((name) => join(folder, name));
  const alone = ["--map-root-user", "--mount", "--pid", "--kill-child", "--mount-proc"];
  const words = [...alone, ...helper("hung-mount"), hung, healthy, custom];
  const rounds = JSON.parse(
    (await ok(launch("unshare", words, { timeoutMs: 80_000 }).ended)).stdout,
  );

  for (const { mounts, system, lo, stuck } of rounds) {
    const at = (place) => mounts.find(({ mount }) => mount === place);
    expect(at(hung)).toMatchObject({ unavailable: true, note: "it does not answer" });
    expect(at(healthy)).toMatchObject({ size_total: 2 ** 20 });
    expect(mounts.filter(({ note }) => note === "it does not answer")).toHaveLength(1);
    expect([system, lo.type]).toEqual(["Linux", "loopback"]);
    // One asked for the mount's size, and one for the custom fact that is linked into it.
    expect(stuck).toBe(2);
  }
  const [first, , , last] = rounds;
  expect(first.local).toContain("facts.local.remote: stat did not finish");
  expect(last.local).toContain("facts.local.remote: a process from an earlier attempt");
  expect(last.threads).toBeLessThanOrEqual(first.threads);
  expect(last.processes).toBeLessThanOrEqual(first.processes);
});
