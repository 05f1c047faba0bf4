import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { oneOf, parsedText, type Schema } from "../apis/schema/fields.ts";
import { defineAction } from "../engine/module/index.ts";
import { AS_CHECK, verdictOn } from "./queries/limits.ts";

const DEFAULT_MOST_PER_CPU = 2;

function amount(): Schema<number> {
  const pattern = /^\d{1,9}(?:\.\d+)?$/;
  const parse = (input: string): number | undefined =>
    pattern.test(input) ? Number(input) : undefined;
  return parsedText("a number", "Write it like 4 or 1.5.", parse, { pattern });
}

export const load = defineAction({
  name: "load",
  summary: "Checks the host's load average.",
  example: `
    - load: { maxPerCpu: 1.5 }
    - load: { max: 16, over: 15m }
  `,
  notes: [AS_CHECK],
  result: {
    load: "The average over `over`.",
    load1: "The average over a minute. Likewise `load5` and `load15`.",
    cpus: "How many processors the host has.",
  },
  subject: [],
  shorthand: "max",
  givesWay: true,
  parameters: {
    max: amount().optional().describe("It fails if the load is higher."),
    maxPerCpu: amount()
      .optional()
      .describe("The same, for each processor. Without `max`, the default is 2."),
    over: oneOf("1m", "5m", "15m").default("5m").describe("Which average counts."),
  },
  exclusive: [["max", "maxPerCpu"]],
  output: "load",
  isQuery: () => true,
  describe: () => "read the load average",

  perform({ max, maxPerCpu = DEFAULT_MOST_PER_CPU, over }) {
    const figures = readFileSync("/proc/loadavg", "utf8").split(" ").map(Number);
    const [load1 = 0, load5 = 0, load15 = 0] = figures;
    const average = { "1m": load1, "5m": load5, "15m": load15 }[over];
    const count = Math.max(cpus().length, 1);
    const limit = max ?? Number((maxPerCpu * count).toFixed(2));
    const finding = verdictOn(
      { load: average, load1, load5, load15, cpus: count },
      [average > limit && `the load over ${over} is ${average}, which is more than ${limit}`],
      "Find what keeps the host busy.",
    );
    return Promise.resolve(finding);
  },
});
