import { isUtf8 } from "node:buffer";
import { MiB } from "../../apis/limits.ts";
import type { ChangeView } from "../module/resource.ts";

const STEP_BYTES = 64 * 1024;
const REPORT_BYTES = 4 * MiB;
const COMPARED_BYTES = 8 * MiB;
const COMPARE_TIMEOUT_MS = 1000;

/** Writes the diffs of one report, within its bounds. */
export class DiffWriter {
  private bytesLeft = REPORT_BYTES;

  async write(views: (readonly [id: string, view: ChangeView])[]): Promise<string> {
    if (this.bytesLeft <= 0) return "(left out: the diffs of this report are over 4 MiB)\n";

    let whole = "";
    for (const [id, { lines, contents }] of views) {
      whole += lines.map((line) => `${line}\n`).join("");
      if (contents) whole += await compare(id, contents.before, contents.after);
    }
    const bytes = Buffer.from(whole);
    const room = Math.min(STEP_BYTES, this.bytesLeft);
    this.bytesLeft -= Math.min(bytes.length, room);
    if (bytes.length <= room) return whole;

    const kept = bytes.subarray(0, bytes.lastIndexOf("\n", room - 1) + 1);
    return `${kept.toString()}(cut: ${bytes.length - kept.length} more bytes of this diff)\n`;
  }
}

async function compare(id: string, before: Buffer | null, after: Buffer | null): Promise<string> {
  const sides = [before, after].filter((side) => side !== null);
  const sizes = `${before?.length ?? 0} -> ${after?.length ?? 0} bytes`;
  if (sides.some((side) => side.includes(0) || !isUtf8(side))) {
    return `binary content of ${id}: ${sizes}\n`;
  }

  const { structuredPatch } = await import("diff");
  const options = { context: 3, timeout: COMPARE_TIMEOUT_MS };
  const patch = sides.every((side) => side.length <= COMPARED_BYTES)
    ? structuredPatch(id, id, before?.toString() ?? "", after?.toString() ?? "", "", "", options)
    : undefined;
  if (!patch) return `content of ${id}: ${sizes}, too much to compare\n`;
  if (patch.hunks.length === 0) return "";

  const hunks = patch.hunks.map((hunk) => {
    const ranges = `-${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)}`;
    return `@@ ${ranges} @@\n${hunk.lines.join("\n")}\n`;
  });
  return `--- ${before ? id : "/dev/null"}\n+++ ${after ? id : "/dev/null"}\n${hunks.join("")}`;
}

/** An empty range is named by the line before it. */
function range(start: number, lines: number): string {
  return `${lines === 0 ? start - 1 : start},${lines}`;
}
