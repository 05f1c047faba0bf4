import { join } from "node:path";
import { expect, test } from "vitest";
import { launch, ROOT } from "../support/cli.ts";
import { temporaryFolder } from "../support/temporary.ts";

/** It begins by starving a node, and parting the leader from the others for longer than its lease. */
const SEED = "34";

test("a short run of chaos breaks no invariant, and gives every checker something to check", async () => {
  const history = join(temporaryFolder(), "history.jsonl");
  const args = ["scripts/chaos.mjs", "--seed", SEED, "--minutes", "0.2", "--history", history];
  const chaos = launch(process.execPath, args, { cwd: ROOT, env: { TEND_BUILT: ROOT } });
  const { status, stdout, stderr } = await chaos.ended;
  expect(status, stdout + stderr).toBe(0);
}, 600_000);
