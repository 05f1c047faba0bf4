import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { removeFolder, temporaryFolder } from "./temporary.ts";

const FILES = Array.from({ length: 2000 }, (_, index) => [`${index}`, ""]);
const LAST_WORD = `
echo ready
tries=1000000
while [ -e 0 ] && [ $((tries -= 1)) -gt 0 ]; do :; done
echo 0 > status`;

test("a folder is removed though a process writes one last file to it meanwhile", async () => {
  const folder = temporaryFolder(Object.fromEntries(FILES));
  const writer = spawn("sh", ["-c", LAST_WORD], { cwd: folder });
  const ended = once(writer, "exit");
  await once(writer.stdout, "data");

  removeFolder(folder);
  await ended;
  expect(existsSync(folder)).toBe(false);
});
