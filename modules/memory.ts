import { readFileSync } from "node:fs";
import { size } from "../apis/schema/fields.ts";
import { defineAction } from "../engine/module/index.ts";
import { AS_CHECK, DEFAULT_MOST_USED, percentOf, roughSize } from "./queries/limits.ts";
import { share, verdictOn } from "./queries/limits.ts";

export const memory = defineAction({
  name: "memory",
  summary: "Checks that the host has memory to spare.",
  example: `
    - memory: { maxUsed: 95% }
    - memory: { minFree: 512Mi, maxSwapUsed: 50% }
  `,
  notes: ["Caches that the kernel would give up count as free, as in `MemAvailable`.", AS_CHECK],
  result: {
    total: "The host's memory in bytes.",
    free: "How many bytes are available.",
    used_percent: "The share that is not.",
    swap_used_percent: "The share of swap that is used, or 0 if there is none.",
  },
  subject: [],
  shorthand: "maxUsed",
  givesWay: true,
  parameters: {
    maxUsed: share()
      .optional()
      .describe("It fails if more is used. Without `minFree`, the default is 90%."),
    minFree: size().optional().describe("It fails if less is available."),
    maxSwapUsed: share().optional().describe("It fails if more of the swap is used."),
  },
  isQuery: () => true,
  describe: () => "measure the memory",

  perform({ minFree, maxSwapUsed = 100, ...spec }) {
    const info = readFileSync("/proc/meminfo", "utf8");
    const bytes = (name: string): number =>
      1024 * Number(new RegExp(`^${name}: +(\\d+)`, "m").exec(info)?.[1] ?? 0);
    const [total, free, swap] = [bytes("MemTotal"), bytes("MemAvailable"), bytes("SwapTotal")];
    const used = percentOf(total - free, total);
    const swapUsed = percentOf(swap - bytes("SwapFree"), swap);
    const { maxUsed = minFree === undefined ? DEFAULT_MOST_USED : 100 } = spec;
    const finding = verdictOn(
      { total, free, used_percent: used, swap_used_percent: swapUsed },
      [
        used > maxUsed && `${used}% of the memory is used, which is more than ${maxUsed}%`,
        free < (minFree ?? 0) &&
          `${roughSize(free)} of memory is free, which is less than ${roughSize(minFree ?? 0)}`,
        swapUsed > maxSwapUsed &&
          `${swapUsed}% of the swap is used, which is more than ${maxSwapUsed}%`,
      ],
      "Find what takes it up.",
    );
    return Promise.resolve(finding);
  },
});
