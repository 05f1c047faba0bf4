import { Problem } from "../apis/problem.ts";
import { size } from "../apis/schema/fields.ts";
import { absolutePath, defineAction, noteUnmadeChanges } from "../engine/module/index.ts";
import { AS_CHECK, DEFAULT_MOST_USED, percentOf, roughSize } from "./queries/limits.ts";
import { share, verdictOn } from "./queries/limits.ts";
import { tryTool } from "./system/tools.ts";

export const disk = defineAction({
  name: "disk",
  summary: "Checks that a file system has room.",
  example: `
    - disk: /var
    - disk: { path: /srv, minFree: 10Gi }
  `,
  notes: [
    "Its figures are those of `df`: what only root may use does not count as free.",
    AS_CHECK,
  ],
  result: {
    total: "Its size in bytes.",
    free: "How many bytes are free.",
    used_percent: "How full it is.",
    inodes_used_percent: "The same, of its inodes.",
  },
  subject: ["path"],
  shorthand: "path",
  givesWay: true,
  parameters: {
    path: absolutePath().default("/").describe("Any path on the file system."),
    maxUsed: share()
      .optional()
      .describe("It fails if more of its space is used. Without `minFree`, the default is 90%."),
    minFree: size().optional().describe("It fails if less is free."),
    maxInodesUsed: share().prefault("90%").describe("It fails if more of its inodes are used."),
  },
  isQuery: () => true,
  describe: ({ path }) => `measure the file system of ${path}`,

  async perform({ path, minFree, maxInodesUsed, ...spec }, host) {
    noteUnmadeChanges(host);
    // A step can give up on a process that waits on a hung mount, but not on a call of its own.
    const argv = ["stat", "-f", "-c", "%S %b %f %a %c %d", "--", path];
    const { rc, stdout, stderr } = await tryTool(argv, host);
    if (rc !== 0) {
      const message = `cannot measure ${path}: ${stderr.trim().split(": ").at(-1) ?? ""}`;
      throw new Problem({ code: "NotFound", message, remedy: "Mount it, or correct the path." });
    }

    const figures = stdout.split(" ").map(Number);
    const [unit = 0, blocks = 0, unused = 0, available = 0, inodes = 0, inodesLeft = 0] = figures;
    const used = percentOf(blocks - unused, blocks - unused + available);
    const inodesUsed = percentOf(inodes - inodesLeft, inodes);
    const free = unit * available;
    const { maxUsed = minFree === undefined ? DEFAULT_MOST_USED : 100 } = spec;
    return verdictOn(
      { total: unit * blocks, free, used_percent: used, inodes_used_percent: inodesUsed },
      [
        used > maxUsed && `${path} is ${used}% full, which is more than ${maxUsed}%`,
        free < (minFree ?? 0) &&
          `${path} has ${roughSize(free)} free, which is less than ${roughSize(minFree ?? 0)}`,
        inodesUsed > maxInodesUsed &&
          `${path} has used ${inodesUsed}% of its inodes, which is more than ${maxInodesUsed}%`,
      ],
      "Make room there.",
    );
  },
});
