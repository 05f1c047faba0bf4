import { realpathSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import type { Host } from "../../engine/module/index.ts";
import { isCanonical, isStillCanonical } from "../../modules/paths/state.ts";
import { temporaryFolder } from "../support/temporary.ts";

const PATHS = ["a", "b", "a/deep", "a/file", "link", "link/deep", "none", "a/file/x"];
const ODD_PATHS = ["a/", "a/.", "a/..", "a//deep", "a/../b", "./a"];

test("what is known of a folder never makes a path beside it pass for one without links", () => {
  const root = realpathSync(temporaryFolder({ "a/deep/f": "", "a/file": "", "b/f": "" }));
  symlinkSync("a", `${root}/link`);
  const paths = [...PATHS, ...ODD_PATHS].map((path) => `${root}/${path}`);
  const host = { glimpses: new Set<string>() } as unknown as Host;

  for (const order of [paths, paths.toReversed()]) {
    const verdicts = order.map((path) => isStillCanonical(path, host));
    expect(verdicts).toEqual(order.map(isCanonical));
  }
  expect(paths.filter(isCanonical)).toHaveLength(4);
});
