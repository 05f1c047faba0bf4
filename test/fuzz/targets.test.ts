// The first inputs of each target, which keeps the targets working. `npm run fuzz` has the caps.
import { expect, test } from "vitest";
import { effort } from "../support/effort.ts";
import { Dice } from "./dice.ts";
import { loadTarget, TARGET_NAMES, urlOf } from "./target.ts";

/** An input of these is a folder, and takes as long as a hundred of the others. */
const SLOW = ["inventories", "manifests", "playbooks"];

test.each(TARGET_NAMES)("%s", async (name) => {
  const target = await loadTarget(urlOf(name));
  const dice = new Dice(1);
  for (let left = (SLOW.includes(name) ? 5 : 50) * effort(1, 20); left > 0; left--) {
    // A check throws what it finds.
    expect(await target.check(target.draw(dice))).toBeTypeOf("boolean");
  }
});
