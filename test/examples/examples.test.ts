import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ok, ROOT, tend } from "../support/cli.ts";
import { temporaryFolder } from "../support/temporary.ts";

/** These change a whole host, so test/hosts runs them on a throwaway one. */
const FOR_HOSTS = ["network", "patching", "web-server"];
/** These need a cluster, so test/automation, test/environments, test/functions and test/services run them. */
const FOR_CLUSTERS = ["environment", "functions", "site", "two-zones"];
const OTHERS = readdirSync(join(ROOT, "examples")).filter(
  (name) => !["README.md", ...FOR_HOSTS, ...FOR_CLUSTERS].includes(name),
);

// Each of these keeps what it makes under the variable `root`.
test.each(OTHERS)("%s converges, and then rests", async (example) => {
  const folder = temporaryFolder();
  const flags = ["--local", "-f", join(ROOT, "examples", example), "--var", `root=${folder}/root`];
  const state = ["--state-dir", join(folder, "state")];
  await ok(tend(["apply", ...flags, ...state]));
  expect(existsSync(join(folder, "root"))).toBe(true);
  expect((await tend(["plan", "--exit-code", ...flags, ...state])).status).toBe(0);
});
