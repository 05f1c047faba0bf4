import { expect, test } from "vitest";
import { MODULES } from "../../modules/index.ts";

test("each module is listed under its own name", () => {
  expect([...MODULES].map(({ name }) => name)).toEqual(MODULES.names());
});

test("a copy of the set makes the same modules, and takes others without changing the original", () => {
  const copy = MODULES.copy();
  copy.add({ ...MODULES.get("file")!, name: "link" });

  expect(copy.get("file")).toBe(MODULES.get("file"));
  expect(copy.get("link")!.summary).toBe(MODULES.get("file")!.summary);
  expect(MODULES.get("link")!.summary).not.toBe(MODULES.get("file")!.summary);
});
