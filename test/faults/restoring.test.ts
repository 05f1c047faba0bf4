// Needs root, to give files to another user.
import { lchownSync, lstatSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { workbench } from "../engine/support/workbench.ts";

test("a link that is restored is its owner's again, so tend does not come to trust it", async () => {
  const { apply, path } = workbench({ secret: "ours" });
  symlinkSync("secret", path("link"));
  lchownSync(path("link"), 1234, 1234);
  const report = await apply(
    'steps: [{validate: "false", steps: [{link: {path: "{{ root }}/link", target: other}}]}]',
  );
  expect([report.steps[0].note, lstatSync(path("link")).uid]).toEqual(["undone", 1234]);
});
