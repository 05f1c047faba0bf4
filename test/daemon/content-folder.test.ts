import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { digestOf } from "../../apis/digest.ts";
import { ContentFolder } from "../../daemon/agent/content-folder.ts";
import { temporaryFolder } from "../support/temporary.ts";

const FILE = Buffer.from("a template");
const BOOK = Buffer.from(JSON.stringify({ files: { "templates/a.j2": digestOf(FILE) } }));
const fetch = (digest: string) => Promise.resolve(digest === digestOf(BOOK) ? BOOK : FILE);

test("a file that has gone from the folder is fetched again", async () => {
  const folder = join(temporaryFolder(), "contents");
  const contents = new ContentFolder(folder);
  const list = () => Promise.resolve(readdirSync(folder).sort());
  const all = [BOOK, FILE].map((it) => digestOf(it)).sort();

  expect(await contents.with(digestOf(BOOK), fetch, list)).toEqual(all);
  rmSync(join(folder, digestOf(FILE)));
  expect(await contents.with(digestOf(BOOK), fetch, list)).toEqual(all);
});

test("a folder that cannot be written is named", async () => {
  const folder = join(temporaryFolder({ taken: "" }), "taken", "contents");
  const use = new ContentFolder(folder).with(digestOf(BOOK), fetch, () => Promise.resolve());

  await expect(use).rejects.toThrow(`cannot keep the TaskBook's files in ${folder}: ENOTDIR`);
});
