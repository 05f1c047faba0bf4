// Hides the secrets in a diff. What a secret replaces is likely its old value, which tend may never
// have known, so that is hidden too.
import { isUtf8 } from "node:buffer";
import type { ChangeView } from "../module/resource.ts";
import { HIDDEN, type Secrets } from "./secrets.ts";

/** The lines that a change adds to a text. No diff shows binary content. */
export function addedIn({ contents }: ChangeView): string {
  if (!contents?.after || !isUtf8(contents.after)) return "";
  const old = new Set(contents.before?.toString().split("\n"));
  const lines = contents.after.toString().split("\n");
  return lines.filter((line) => !old.has(line)).join("\n");
}

/** A line such as `target of /a: old -> new`. */
export function maskProperty(line: string, secrets: Secrets): string {
  const masked = secrets.maskFound(line);
  return masked.replace(/: .* -> (.*)$/s, (whole, next: string) =>
    next.includes(HIDDEN) ? `: ${HIDDEN} -> ${next}` : whole,
  );
}

/** If any line shows a secret, no line that is removed is shown. */
export function maskHunks<Hunk extends { lines: string[] }>(
  hunks: Hunk[],
  secrets: Secrets,
): Hunk[] {
  const mask = (line: string): string => line.charAt(0) + secrets.maskFound(line.slice(1));
  if (hunks.every(({ lines }) => lines.every((line) => mask(line) === line))) return hunks;
  return hunks.map((hunk) => ({
    ...hunk,
    lines: hunk.lines.map((line) => (line.startsWith("-") ? `-${HIDDEN}` : mask(line))),
  }));
}
