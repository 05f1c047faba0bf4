import { expect, test } from "vitest";
import { allKinds, KIND_NAMES } from "../../apis/kinds/index.ts";

test("each kind is listed under its own name", () => {
  expect(allKinds().map(({ name }) => name)).toEqual(KIND_NAMES);
});
