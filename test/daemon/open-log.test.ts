import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openLog } from "../../daemon/open-log.ts";
import { temporaryFolder } from "../support/temporary.ts";

test("a log outlasts a full disk, holds a bounded part of what it missed, and goes on", () => {
  const file = join(temporaryFolder(), "log");
  const fd = openSync("/dev/full", "w");
  onTestFinished(() => closeSync(fd));
  const log = openLog("n1", fd);
  const filling = "x".repeat(100_000);
  for (let count = 0; count < 100; count++) log.info({ count, filling }, "while full");

  // The lowest descriptor that is free is the one that was just closed.
  closeSync(fd);
  expect(openSync(file, "w")).toBe(fd);
  log.info({ filling }, "too long to be held");
  log.info({}, "afterwards");

  const lines = readFileSync(file, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines[0]).toMatchObject({ count: 0 });
  expect(lines.length).toBeLessThan(50);
  expect(lines.at(-1)).toMatchObject({ msg: "afterwards" });
});
