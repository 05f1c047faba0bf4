import { expect, test } from "vitest";
import { MiB } from "../../../apis/limits.ts";
import { runScript } from "../../support/script.ts";

test("long patterns do not pile up", async () => {
  const grown = await runScript(`import { compilePattern } from "./engine/template/index.ts";
    const heap = () => (gc(), process.memoryUsage().heapUsed);
    const before = heap();
    for (let count = 0; count < 20; count++) compilePattern(count + "ab.".repeat(4000));
    console.log(heap() - before);`);
  expect(Number(grown)).toBeLessThan(32 * MiB);
});
