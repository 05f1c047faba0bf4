// Takes one claim's change out of a path that has been changed in other ways since.
import { diffArrays } from "diff";
import { mergeFields, type Change } from "../../engine/module/index.ts";
import type { FileState, PathState } from "./state.ts";

const COMPARE_TIMEOUT_MS = 2000;
/** Claims that speak for all of a file's content, of which no line can be told apart. */
const INDIVISIBLE = ["whole", "existence", "attributes"];

export function mergePath(
  { before, after }: Change<PathState>,
  current: PathState | null,
  part: string,
): PathState | null | undefined {
  if (!after || current?.type !== after.type) return undefined;
  if (before && before.type !== after.type) return undefined;
  if (after.type !== "file" || current.type !== "file") {
    if (before) return mergeFields(before, after, current);
    return after.type === "directory" ? null : undefined;
  }

  const old = before?.type === "file" ? before : { ...after, content: Buffer.alloc(0) };
  const content = mergeContent(old, after, current, part);
  if (content === undefined) return undefined;
  if (!before && content?.length === 0) return null;
  const [a, b, c] = [old, after, current].map((state) => ({ ...state, content }));
  return mergeFields(a, b, c);
}

function mergeContent(
  { content: before }: FileState,
  { content: after }: FileState,
  { content: current }: FileState,
  part: string,
): Buffer | null | undefined {
  if (!before || !after) return before === after ? current : undefined;
  if (before.equals(after) || current?.equals(before)) return current;
  if (current?.equals(after)) return before;
  if (!current || INDIVISIBLE.includes(part)) return undefined;

  const merged = mergeLines(linesOf(before), linesOf(after), linesOf(current), part);
  const ending = current.includes("\r\n") ? "\r\n" : "\n";
  const ended = merged?.map((line, index) =>
    line.endsWith("\n") || index === merged.length - 1 ? line : line + ending,
  );
  return ended && Buffer.from(ended.join(""), "latin1");
}

/** With their endings. Latin-1 keeps every byte as it is. */
function linesOf(content: Buffer): string[] {
  return content.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
}

interface Hunk {
  /** Where it starts in the first text, and how many lines it has there. */
  start: number;
  length: number;
  /** What the second text has instead. */
  lines: string[];
}

/** Unlike in a merge of branches, changes to lines that touch are no conflict. */
function mergeLines(
  before: string[],
  after: string[],
  current: string[],
  part: string,
): string[] | undefined {
  const [undoing, since] = [hunksBetween(after, before), hunksBetween(after, current)];
  if (!undoing || !since) return undefined;

  const merged: string[] = [];
  let next = 0;
  const isDoneAlready = (hunk: Hunk): boolean => since.some((it) => isSame(it, hunk));
  const own = undoing.filter((hunk) => !isDoneAlready(hunk));
  const isSetting = part.startsWith("ini ");
  const all = [
    ...own.map((hunk) => (isSetting ? sparingHeader(hunk, after, since) : hunk)),
    ...since,
  ];
  for (const { start, length, lines } of all.sort(
    (a, b) => a.start - b.start || a.length - b.length,
  )) {
    // Lines that were put in among those that go stay where those were.
    if (start < next && length > 0) return undefined;
    merged.push(...after.slice(next, start), ...lines);
    next = Math.max(next, start + length);
  }
  return [...merged, ...after.slice(next)];
}

/** The header of a section that was made for a key stays, if others have put keys under it since. */
function sparingHeader(hunk: Hunk, after: string[], since: Hunk[]): Hunk {
  const isHeader = (line: string): boolean => /^\s*\[/.test(line);
  const end = hunk.start + hunk.length;
  const body = hunk.start + after.slice(hunk.start, end).findLastIndex(isHeader) + 1;
  const isInUse = since.some(({ start, lines }) => {
    const first = lines.find((line) => line.trim() !== "");
    return start >= body && start <= end && first !== undefined && !isHeader(first);
  });
  return body > hunk.start && isInUse ? { ...hunk, start: body, length: end - body } : hunk;
}

function isSame(a: Hunk, b: Hunk): boolean {
  return a.start === b.start && a.length === b.length && a.lines.join("") === b.lines.join("");
}

function hunksBetween(first: string[], second: string[]): Hunk[] | undefined {
  const bare = (lines: string[]): string[] => lines.map((line) => line.replace(/\r?\n$/, ""));
  const parts = diffArrays(bare(first), bare(second), { timeout: COMPARE_TIMEOUT_MS });
  if (!parts) return undefined;

  const hunks: Hunk[] = [];
  let [inFirst, inSecond] = [0, 0];
  for (const { added, removed, count } of parts) {
    if (added || removed) {
      const last = hunks.at(-1);
      const continues = last !== undefined && last.start + last.length === inFirst;
      const hunk = continues ? last : { start: inFirst, length: 0, lines: [] };
      if (!continues) hunks.push(hunk);
      if (removed) hunk.length += count;
      else hunk.lines = hunk.lines.concat(second.slice(inSecond, inSecond + count));
    }
    if (!added) inFirst += count;
    if (!removed) inSecond += count;
  }
  return hunks;
}
