import { spawnSync } from "node:child_process";
import { realpathSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { lockFolder } from "../../daemon/home/lock.ts";
import { runProcess } from "../../engine/process/run.ts";
import { temporaryFolder, writeFiles } from "../support/temporary.ts";

const runCommand = () =>
  runProcess({ argv: ["true"] }, Infinity, { signal: new AbortController().signal });

async function takeOverLock(folder: string) {
  const holder = "net.createServer().listen('.lock-old', () => process.kill(process.pid, 9))";
  spawnSync(process.execPath, ["-e", holder], { cwd: folder });
  onTestFinished(await lockFolder(folder));
}

test.each([
  ["a command has run", runCommand],
  ["a killed process's lock has been taken over", takeOverLock],
])("a package behind a link is found at its real place after %s", async (_, action) => {
  const folder = realpathSync(temporaryFolder());
  writeFiles(folder, { "first.js": "", "store/library/index.js": "" });
  symlinkSync("store", join(folder, "node_modules"));
  const { resolve } = createRequire(join(folder, "program.js"));
  resolve("./first.js");

  await action(folder);
  expect(resolve("library")).toBe(join(folder, "store/library/index.js"));
});
