// The pages for maintainers keep up with the tree.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { proseOf, readPage } from "./markdown.ts";

const SOURCES = ["apis", "cli", "client", "daemon", "engine", "modules", "runtimes", "web"];
const PATH = new RegExp(`^(?:${SOURCES.join("|")}|scripts|taskbooks|test)/[\\w./-]*$`);
const ARCHITECTURE = "docs/architecture.md";

function namedIn(page: string) {
  return [...proseOf(readPage(page)).matchAll(/`([^`]+)`/g)].map(([, code]) => code!);
}

test.each([ARCHITECTURE, "CONTRIBUTING.md"])("the paths in %s exist", (page) => {
  const paths = namedIn(page).filter((it) => PATH.test(it));
  expect(paths.length).toBeGreaterThan(5);
  expect(paths.filter((it) => !existsSync(join(ROOT, it)))).toEqual([]);
});

test("a file that is named without its folder is in one that is named", () => {
  const named = namedIn(ARCHITECTURE);
  const folders = named.filter((it) => PATH.test(it)).map((it) => it.replace(/[\w-]+\.\w+$/, ""));
  const isThere = (file: string) => folders.some((it) => existsSync(join(ROOT, it, file)));
  expect(named.filter((it) => /^[\w-]+\.ts$/.test(it) && !isThere(it))).toEqual([]);
});

test.each(["cli", "daemon", "engine"])("the architecture names each folder of %s", (top) => {
  const named = namedIn(ARCHITECTURE);
  const folders = readdirSync(join(ROOT, top), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => `${top}/${name}`);
  expect(
    folders.filter((folder) => !named.some((it) => `${it}/`.startsWith(`${folder}/`))),
  ).toEqual([]);
});
