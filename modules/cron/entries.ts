// One job or variable in a crontab that others write in too.
import type { Lines } from "../paths/lines.ts";

export type Key =
  /** The comment on the line before it. */
  { type: "job"; heading: string } | { type: "variable"; name: string };

/** The variable next to which a new one goes. */
export interface Neighbour {
  after?: string;
  before?: string;
}

function indexesOf(lines: Lines, key: Key): number[] {
  if (key.type === "variable") return lines.find((text) => text.startsWith(`${key.name}=`));
  return lines.find((text) => text === key.heading).map((index) => index + 1);
}

export function entryIn(lines: Lines, key: Key): string | undefined {
  const [index] = indexesOf(lines, key);
  return index === undefined ? undefined : lines.texts()[index];
}

/** A null line removes it. */
export function setEntry(lines: Lines, key: Key, line: string | null, near: Neighbour = {}): void {
  const found = indexesOf(lines, key);
  const isJob = key.type === "job";
  const [kept] = line === null ? [] : found.splice(0, 1);
  lines.remove(found.flatMap((index) => (isJob ? [index - 1, index] : [index])));
  if (line === null) return;
  if (kept !== undefined) lines.splice(kept, 1, [line]);
  else if (isJob) addJob(lines, key.heading, line);
  else lines.insert(placeFor(lines, near), line);
}

/** The same job without a heading, such as one that was added by hand, is not doubled. */
function addJob(lines: Lines, heading: string, line: string): void {
  const marker = heading.slice(0, heading.indexOf(" ") + 1);
  const texts = lines.texts();
  const twin = texts.findIndex((text, at) => text === line && !texts[at - 1]?.startsWith(marker));
  if (twin < 0) lines.splice(lines.length, 0, [heading, line]);
  else lines.insert(twin, heading);
}

function placeFor(lines: Lines, { after, before }: Neighbour): number {
  const name = after ?? before;
  const [index] = name === undefined ? [] : indexesOf(lines, { type: "variable", name });
  return index === undefined ? 0 : index + (after === undefined ? 0 : 1);
}
