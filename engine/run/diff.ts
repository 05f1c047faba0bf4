import { isUtf8 } from "node:buffer";
import { MiB } from "../../apis/limits.ts";
import type { ChangeView } from "../module/resource.ts";
import { addedIn, maskHunks, maskProperty } from "../secrets/changes.ts";
import { HIDDEN, Secrets } from "../secrets/secrets.ts";

const STEP_BYTES = 64 * 1024;
const REPORT_BYTES = 4 * MiB;
const COMPARED_BYTES = 8 * MiB;
const COMPARE_TIMEOUT_MS = 1000;

/** Writes the diffs of one report, within its bounds and without its secrets. */
export class DiffWriter {
  private readonly secrets: Secrets;
  private bytesLeft = REPORT_BYTES;

  constructor(secrets = new Secrets()) {
    this.secrets = secrets;
  }

  /** The diff of a secret step says only what has changed, and not how. */
  async write(
    views: (readonly [id: string, view: ChangeView])[],
    isSecret = false,
  ): Promise<string> {
    const { secrets } = this;
    if (isSecret) for (const [, view] of views) secrets.conceal(addedIn(view));
    if (this.bytesLeft <= 0) return "(left out: the diffs of this report are over 4 MiB)\n";

    let whole = "";
    for (const [id, { lines, contents }] of views) {
      whole += lines.map((line) => `${maskProperty(line, secrets)}\n`).join("");
      if (contents)
        whole += await compare(secrets.mask(id), contents, isSecret ? undefined : secrets);
    }
    const bytes = Buffer.from(whole);
    const room = Math.min(STEP_BYTES, this.bytesLeft);
    this.bytesLeft -= Math.min(bytes.length, room);
    if (bytes.length <= room) return whole;

    const kept = bytes.subarray(0, bytes.lastIndexOf("\n", room - 1) + 1);
    return `${kept.toString()}(cut: ${bytes.length - kept.length} more bytes of this diff)\n`;
  }
}

/** Without `secrets`, all of the content is one. */
async function compare(
  id: string,
  { before, after }: NonNullable<ChangeView["contents"]>,
  secrets: Secrets | undefined,
): Promise<string> {
  if (!secrets) return before && after?.equals(before) ? "" : `content of ${id}: ${HIDDEN}\n`;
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

  const hunks = maskHunks(patch.hunks, secrets).map((hunk) => {
    const ranges = `-${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)}`;
    return `@@ ${ranges} @@\n${hunk.lines.join("\n")}\n`;
  });
  return `--- ${before ? id : "/dev/null"}\n+++ ${after ? id : "/dev/null"}\n${hunks.join("")}`;
}

/** An empty range is named by the line before it. */
function range(start: number, lines: number): string {
  return `${lines === 0 ? start - 1 : start},${lines}`;
}
