import { expect, test } from "vitest";
import { trafficAfter } from "../../../daemon/functions/succession.ts";

const MANY = Object.fromEntries(Array.from({ length: 10 }, (_, at) => [`v${at}`, 10]));

/** Such as `2 10 a`: a version, its percent and its inputs. */
function release(text: string) {
  const [version = "", percent, inputs = ""] = text.split(" ");
  return { version, percent: Number(percent), inputs };
}

test.each([
  ["an update takes all", { 1: 90, 2: 10 }, "2 10 b", "3 100 c", { 3: 100 }],
  ["a canary replaces the last", { 1: 90, 2: 10 }, "2 10 b", "3 10 c", { 1: 90, 3: 10 }],
  ["but not one that was promoted", { 2: 100 }, "2 10 b", "3 10 c", { 2: 90, 3: 10 }],
  ["a canary's share is raised", { 1: 90, 2: 10 }, "2 10 b", "2 50 b", { 1: 50, 2: 50 }],
  ["a Runtime's edit keeps a rollback", { 1: 100 }, "2 100 b", "3 100 b", { 1: 100 }],
  ["and a promotion", { 2: 100 }, "2 10 b", "3 10 b", { 3: 100 }],
  ["and a split", { 1: 70, 2: 30 }, "2 10 b", "3 10 b", { 1: 70, 3: 30 }],
])("%s", (_, traffic, before, next, after) => {
  const splits = { asked: traffic, published: traffic };
  expect(trafficAfter(release(before), release(next), splits)).toEqual(after);
});

test("no more versions get traffic than a Service may have", () => {
  const after = trafficAfter(undefined, release("new 10 a"), { asked: MANY, published: MANY });
  expect(Object.keys(after ?? {})).toHaveLength(10);
});
