// Breaks a line where Python's `textwrap` does.
import { compilePattern } from "../regex/pattern.ts";
import { spend } from "../runtime/budget.ts";
import { lengthOf, stripStart } from "./text.ts";

export interface WrapStyle {
  width: number;
  breaksLongWords: boolean;
  breaksAtHyphens: boolean;
}

const GAP = String.raw`[\t-\r ]`;
const LETTER = String.raw`[^\W\d]`;
const BEFORE_DASH = String.raw`(?<=[\w!"'&.,?])(?=--+\w)`;
const AFTER_HYPHEN = `(?:(?<=${LETTER}{2}-)|(?<=${LETTER}-${LETTER}-))(?=${LETTER}-?${LETTER})`;
const WORDS = String.raw`${GAP}+|[^\t-\r ]+`;
const SYLLABLES = String.raw`${GAP}+|${BEFORE_DASH}-+|[^\t-\r ]+?(?:-${AFTER_HYPHEN}|(?=${GAP}|\Z)|${BEFORE_DASH})`;

/** As much of a word that is too long for any line as goes into `room`. */
function headOf(word: string, room: number, style: WrapStyle): string {
  const head = Array.from(word.slice(0, 2 * room))
    .slice(0, room)
    .join("");
  const hyphen = style.breaksAtHyphens ? head.lastIndexOf("-") : -1;
  return hyphen > 0 && /[^-]/.test(head.slice(0, hyphen)) ? head.slice(0, hyphen + 1) : head;
}

function dropBlank(chunks: string[]): void {
  if (stripStart(chunks.at(-1) ?? "") === "") chunks.pop();
}

export function wrapLine(text: string, style: WrapStyle): string[] {
  const pattern = compilePattern(style.breaksAtHyphens ? SYLLABLES : WORDS);
  const waiting = Array.from(pattern.matches(text), (match) => match.text).reverse();
  const lines: string[] = [];
  while (waiting.length > 0) {
    spend(1);
    if (lines.length > 0) dropBlank(waiting);
    const line: string[] = [];
    let room = style.width;
    let next = waiting.pop();
    for (; next !== undefined && lengthOf(next) <= room; next = waiting.pop()) {
      line.push(next);
      room -= lengthOf(next);
    }

    if (next !== undefined) {
      const isTooLong = lengthOf(next) > style.width;
      if (isTooLong && style.breaksLongWords) {
        const head = headOf(next, room, style);
        line.push(head);
        waiting.push(next.slice(head.length));
      } else {
        (isTooLong && line.length === 0 ? line : waiting).push(next);
      }
    }
    dropBlank(line);
    if (line.length > 0) lines.push(line.join(""));
  }
  return lines;
}
