import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Host } from "../../engine/module/index.ts";
import { writePath } from "../../modules/paths/write.ts";
import { temporaryFolder } from "../support/temporary.ts";

// Nodes of a dev cluster share a disk, and any host has other programs.
const owner = { uid: process.getuid!(), gid: process.getgid!() };
const directory = { type: "directory", mode: 0o750, ...owner } as const;
const write = (id: string, before: unknown, after: unknown) =>
  writePath({ id, before, after } as never, {} as Host, {} as never);

test("a directory that another made since it was read is taken as made", async () => {
  const path = join(temporaryFolder(), "d");
  mkdirSync(path, 0o700);
  await write(path, null, directory);
  expect(statSync(path).mode & 0o777).toBe(0o750);
});

test("a file that took the directory's place is left alone", async () => {
  const path = join(temporaryFolder({ d: "text" }), "d");
  await expect(write(path, null, directory)).rejects.toThrow("EEXIST");
});

test.each([directory, { type: "link", target: "x" }])(
  "a $type that another removed since it was read is taken as removed",
  async (before) => {
    await expect(write(join(temporaryFolder(), "gone"), before, null)).resolves.toBeUndefined();
  },
);
