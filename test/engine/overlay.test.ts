import { dirname } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Overlay } from "../../engine/module/overlay.ts";

const path = fc
  .array(fc.constantFrom("a", "b", "ab"), { minLength: 1, maxLength: 4 })
  .map((names) => `/${names.join("/")}`);

test("a plan knows what it has put in a folder, whenever it first asks", () => {
  const property = fc.property(fc.array(fc.tuple(path, fc.option(path))), (steps) => {
    const overlay = new Overlay();
    for (const [planned, folder] of steps) {
      overlay.set(planned, null);
      if (folder === null) continue;
      const beneath = overlay
        .ids()
        .filter((id) => id.startsWith(`${folder}/`))
        .sort();
      expect(overlay.idsBeneath(folder).sort()).toEqual(beneath);
      expect(overlay.idsIn(folder).sort()).toEqual(beneath.filter((id) => dirname(id) === folder));
    }
  });
  fc.assert(property, { seed: 1 });
});
