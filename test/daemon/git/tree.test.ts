import { expect, test } from "vitest";
import { entriesFor, LINK, parseTree } from "../../../daemon/git/tree.ts";

function needed(path: string, links: Record<string, string>, files: string[] = [], bytes = 1) {
  const entries = [
    ...files.map((it) => ({ path: it, mode: "100644", blob: "", bytes })),
    ...Object.keys(links).map((it) => ({ path: it, mode: LINK, blob: "", bytes })),
  ];
  return entriesFor(path, entries, new Map(Object.entries(links))).map((it) => it.path);
}

test("a path needs what is under it, and what its links lead to or through", () => {
  const links = {
    "site/files": "../current/files",
    current: "v2",
    "v2/files/x": "../../x",
    docs: "/usr",
  };
  const files = ["site/a.yaml", "site2/b.yaml", "v1/files/f", "v2/files/f", "v2/other", "x"];
  expect(needed("site", links, files)).toEqual([
    "site/a.yaml",
    "v2/files/f",
    "v2/other",
    "x",
    "site/files",
    "current",
    "v2/files/x",
  ]);
});

test.for([
  [{ "site/a": "/etc" }, "site/a"],
  [{ site: "/etc" }, "site"],
  [{ "site/a": "../.." }, "site/a"],
  [{ "site/a": "../../infra/site" }, "site/a"],
  [{ "site/a": "../b", "b/c": "../../etc" }, "b/c"],
  [{ "site/deep/top": "../..", "site/a": "deep/top/.." }, "site/deep/top"],
] as const)("%j leads outside", ([links, file]) => {
  expect(() => needed("site", links)).toThrow(
    expect.objectContaining({
      message: "this link leads out of the repository",
      at: expect.objectContaining({ file }),
    }),
  );
});

test("links in a circle, too many bytes and names that git forbids are refused", () => {
  expect(() => needed(".", { a: "b", b: "a" })).toThrow("round in a circle");
  expect(() => needed(".", {}, ["a", "b"], 2 ** 27 + 1)).toThrow("256 MiB");
  for (const path of ["../x", "a/../../x", ".GIT/config", "/x"]) {
    expect(() => parseTree(`100644 blob 0 1\t${path}\0`)).toThrow("forbidden name");
  }
});
