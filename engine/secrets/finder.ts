import { SHORTEST_SECRET } from "./forms.ts";

/** So many characters in a row give a secret away, also where a message has cut it short. */
const RUN = 12;

/** Of a longer text only some runs are indexed, and a match must be longer to include one. */
const MOST_RUNS_OF_ONE = 16 * 1024;
const MOST_RUNS = 1_000_000;
const HASHES = 1 << 18;

export type Span = [start: number, end: number];

/** Finds many needles, and pieces of the long ones, in a time that goes only by the text. */
export class Finder {
  private readonly short = new Set<string>();
  private readonly lengths = new Set<number>();
  private readonly runs = new Map<string, { needle: string; offset: number }>();
  /** Rules out most places in a text without cutting a string out of it. */
  private starts: Uint8Array | undefined;

  add(needle: string): void {
    if (needle.length < SHORTEST_SECRET) return;
    const starts = (this.starts ??= new Uint8Array(HASHES));
    if (needle.length < RUN) {
      this.short.add(needle);
      this.lengths.add(needle.length);
      starts[hashAt(needle, 0)] = 1;
      return;
    }
    const isFull = this.runs.size >= MOST_RUNS;
    const stride = isFull ? needle.length : Math.ceil(needle.length / MOST_RUNS_OF_ONE);
    for (let offset = 0; offset + RUN <= needle.length; offset += stride) {
      const run = needle.slice(offset, offset + RUN);
      if (!this.runs.has(run)) this.runs.set(run, { needle, offset });
      starts[hashAt(needle, offset)] = 1;
    }
  }

  /** They may overlap. */
  spansIn(text: string): Span[] {
    const { starts } = this;
    const spans: Span[] = [];
    if (!starts) return spans;
    let covered = 0;
    for (let at = 0; at + SHORTEST_SECRET <= text.length; at++) {
      if (!starts[hashAt(text, at)]) continue;
      for (const length of this.lengths) {
        if (this.short.has(text.slice(at, at + length))) spans.push([at, at + length]);
      }
      const span = at + RUN > covered ? this.runAt(text, at, covered) : undefined;
      if (!span) continue;
      spans.push(span);
      covered = span[1];
    }
    return spans;
  }

  /** Widened as far as the text and the needle agree. */
  private runAt(text: string, at: number, covered: number): Span | undefined {
    const found = this.runs.get(text.slice(at, at + RUN));
    if (!found) return undefined;
    const { needle, offset } = found;
    const agrees = (index: number): boolean =>
      index < text.length && text[index] === needle[offset + index - at];
    let [start, end] = [at, at + RUN];
    while (start > covered && agrees(start - 1)) start -= 1;
    while (agrees(end)) end += 1;
    return [start, end];
  }
}

/** In order, with those that touch made one. */
export function merged(spans: readonly Span[]): Span[] {
  const result: Span[] = [];
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    const last = result.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else result.push([start, end]);
  }
  return result;
}

function hashAt(text: string, at: number): number {
  let hash = 0;
  for (let index = 0; index < SHORTEST_SECRET; index++) {
    hash = (hash * 131 + text.charCodeAt(at + index)) & (HASHES - 1);
  }
  return hash;
}
