import { expect, test } from "vitest";
import { MiB } from "../../apis/limits.ts";
import { runScript } from "../support/script.ts";

/** In a process of its own, whose memory nothing else moves. */
async function printedBy(code: string) {
  const script = `import { compactHeap, loadTrimmer } from "./daemon/memory.ts";
    const timer = setInterval(() => {}, 1000);
    ${code}
    clearInterval(timer);`;
  return JSON.parse(await runScript(script));
}

test("what was freed between blocks that are in use goes back to the system", async () => {
  const { before, after, isWhole } = await printedBy(`
    const trim = await loadTrimmer();
    const blocks = Array.from({ length: 2000 }, () => Buffer.alloc(64 * 1024, 7));
    const kept = blocks.filter((_, index) => index % 100 === 99);
    blocks.length = 0;
    await compactHeap();
    const before = process.memoryUsage.rss();
    trim();
    const after = process.memoryUsage.rss();
    const isWhole = kept.every((block) => block.every((byte) => byte === 7));
    console.log(JSON.stringify({ before, after, isWhole }));`);
  expect(before - after).toBeGreaterThan(80 * MiB);
  expect(isWhole).toBe(true);
});

const freedBeside = (keptMiB: number) =>
  printedBy(`
    const lists = (mebibytes) => Array.from({ length: mebibytes }, () => Array(2 ** 17).fill(1));
    globalThis.kept = lists(${keptMiB});
    const dropped = lists(10);
    dropped.length = 0;
    const before = process.memoryUsage().heapUsed;
    await compactHeap();
    console.log(before - process.memoryUsage().heapUsed);`);

test("a small heap is rid of its garbage, and a large one is not stopped for that", async () => {
  expect(await freedBeside(5)).toBeGreaterThan(9 * MiB);
  expect(await freedBeside(100)).toBeLessThan(MiB);
});
