// What can be checked of every page without a cluster.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { COMPANIONS, problemsOf } from "../cli/reference/support.ts";
import { ROOT } from "../support/cli.ts";
import { callsIn, complaintAbout, unknownWordsIn } from "../support/command-lines.ts";
import { blocksOf, commandsOf, PAGES, proseOf, readPage } from "./markdown.ts";
import { differences } from "./transcript.ts";

function inAllPages<Found>(find: (markdown: string, page: string) => Found[]) {
  return PAGES.flatMap((page) => find(readPage(page), page).map((found) => ({ page, found })));
}

test("every command line in a block parses", async () => {
  const calls = inAllPages((markdown) =>
    blocksOf(markdown).flatMap((it) => commandsOf(it).flatMap(({ command }) => callsIn(command))),
  );
  expect(calls.length).toBeGreaterThan(100);
  for (const { page, found } of calls) {
    expect.soft(await complaintAbout(found), `${page}: tend ${found.join(" ")}`).toBeUndefined();
  }
});

test("every command and option in the prose exists", () => {
  // Those two are texts that formats begin with.
  const inline = /`tend (?!gossip|artifact)([^`]+)`/g;
  const named = inAllPages((markdown) =>
    [...proseOf(markdown).matchAll(inline)].map(([, words]) => words.split(/\s+/)),
  );
  expect(named.length).toBeGreaterThan(100);
  expect(named.filter(({ found }) => unknownWordsIn(found).length > 0)).toEqual([]);
});

// Those of the reference are checked where they are defined.
test("every whole manifest passes tend check", async () => {
  const manifests = inAllPages((markdown, page) =>
    page.includes("/reference/")
      ? []
      : blocksOf(markdown).filter((it) => it.language === "yaml" && /^kind: /m.test(it.text)),
  );
  expect(manifests.length).toBeGreaterThan(25);
  for (const { page, found } of manifests) {
    expect.soft(await problemsOf(found.text, COMPANIONS), page).toEqual([]);
  }
});

test("every link leads to a file, and to its heading", () => {
  const anchorsOf = (page: string) =>
    [...proseOf(readPage(page)).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = inAllPages((markdown, page) =>
    [...proseOf(markdown).matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g)].map(([, to, anchor]) => ({
      path: to ? join(dirname(page), to) : page,
      anchor,
    })),
  );
  const broken = links.filter(
    ({ found: { path, anchor } }) =>
      !existsSync(join(ROOT, path)) || (anchor && !anchorsOf(path).includes(anchor)),
  );
  expect(broken).toEqual([]);

  const listed = links.filter(({ page }) => page === "README.md").map(({ found }) => found.path);
  expect(PAGES.filter((it) => dirname(it) === "docs" && !listed.includes(it))).toEqual([]);
});

test.each([
  [["a", "run web-123abc ended"], "run  web-def456 ended\na\n", []],
  [["a", "..."], "b\na\n", []],
  [["a"], "b\na\n", ["not shown: b"]],
  [["a", "a", "..."], "a\n", ["not printed: a"]],
  [["run web-123abc ended", "..."], "run db-123abc ended", ["not printed: run web-RUN ended"]],
])("the transcript %j and the output %j differ by %j", (shown, printed, expected) => {
  expect(differences(shown, printed)).toEqual(expected);
});
