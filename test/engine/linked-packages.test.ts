import { realpathSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runProcess } from "../../engine/process/run.ts";
import { temporaryFolder, writeFiles } from "../support/temporary.ts";

test("a package behind a link is found at its real place after a command has run", async () => {
  const folder = realpathSync(temporaryFolder());
  writeFiles(folder, { "first.js": "", "store/library/index.js": "" });
  symlinkSync("store", join(folder, "node_modules"));
  const { resolve } = createRequire(join(folder, "program.js"));
  resolve("./first.js");

  await runProcess({ argv: ["true"] }, Infinity, { signal: new AbortController().signal });
  expect(resolve("library")).toBe(join(folder, "store/library/index.js"));
});
