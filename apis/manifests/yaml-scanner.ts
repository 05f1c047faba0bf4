import type { Positions } from "../values/source.ts";

/** The text is more than ordinary YAML, or wrong. */
export class Unusual extends Error {}

/** The indent of the end of a document, which is less than any other. */
export const DOCUMENT_END = -1;

const PLAIN_START = /[^-?:,[\]{}#&*!|>'"%@`\s]|-[^\s,[\]{}]/y;
// Each matches one character, the first that is no part of the text.
const PLAIN_END = /:(?=[ \t\n])| (?=#)|[\t\n]/g;
const PLAIN_END_IN_BRACKETS = /:(?=[ \t\n,[\]{}])| (?=#)|[\t\n,[\]{}]/g;
const DOCUMENT_MARK = /(?:---|\.\.\.)[ \t\n]/y;
const BLOCK_HEADER = /([|>])(-?)(?: +#[^\n]*| *)\n( +)(?=[^ \t\n])/y;
/** Between two lines that are not indented further. */
const FOLD = /(?<![^\n])([^ \t\n][^\n]*)\n(\n*)(?=[^ \t\n])/g;

/** Moves through ordinary YAML, and reads its scalars. It throws `Unusual` at anything else. */
export class Scanner {
  line = 1;
  offset = 0;
  readonly text: string;
  private lineStart = 0;

  /** Each line of the text, the last one too, ends in a bare "\n". */
  constructor(text: string) {
    this.text = text;
  }

  /** Empty at the end. */
  get next(): string {
    return this.text.charAt(this.offset);
  }

  get indent(): number {
    const indent = this.offset - this.lineStart;
    if (indent > 0) return indent;
    return this.offset === this.text.length || this.isAt(DOCUMENT_MARK) ? DOCUMENT_END : 0;
  }

  position(): Positions {
    return [this.line, this.offset - this.lineStart + 1];
  }

  /** Whether this mark is next, and ends its word. */
  isAtMark(mark: string): boolean {
    const after = this.text.charAt(this.offset + mark.length);
    return (after === " " || after === "\n") && this.text.startsWith(mark, this.offset);
  }

  skipSpaces(): void {
    while (this.text.charAt(this.offset) === " ") this.offset++;
  }

  /** Passes spaces, comments and line ends, and says whether it came to another line. */
  skipBlanks(): boolean {
    const { text, line } = this;
    for (;;) {
      const next = text.charAt(this.offset);
      if (next === " ") {
        this.offset++;
      } else if (next === "\n") {
        this.startLine(this.offset + 1);
      } else if (
        next === "#" &&
        (this.offset === this.lineStart || text[this.offset - 1] === " ")
      ) {
        this.offset = text.indexOf("\n", this.offset);
      } else {
        return this.line > line;
      }
    }
  }

  /** Unquoted text, as far as this line goes. */
  plain(isInBrackets: boolean): string {
    if (!this.isAt(PLAIN_START)) throw new Unusual();
    const start = this.offset;
    const ending = isInBrackets ? PLAIN_END_IN_BRACKETS : PLAIN_END;
    ending.lastIndex = start;
    ending.test(this.text);
    this.offset = ending.lastIndex - 1;
    while (this.text.charAt(this.offset - 1) === " ") this.offset--;
    return this.text.slice(start, this.offset);
  }

  /** Text in quotes on one line, or undefined if no quote is next. */
  quoted(): string | undefined {
    const quote = this.next;
    if (quote !== '"' && quote !== "'") return undefined;
    const start = this.offset + 1;
    const end = quote === '"' ? this.endOfDoubleQuoted(start) : this.endOfSingleQuoted(start);
    const inside = this.text.slice(start, end);
    if (end < 0 || inside.includes("\n")) throw new Unusual();
    this.offset = end + 1;
    if (quote === "'") return inside.replaceAll("''", "'");
    return inside.includes("\\") ? unescaped(inside) : inside;
  }

  /** The text under `|`, `|-`, `>` or `>-`. It stops at the end of the last line of that. */
  blockText(outerIndent: number): string {
    BLOCK_HEADER.lastIndex = this.offset;
    const [, style, chomping, margin = ""] = BLOCK_HEADER.exec(this.text) ?? [];
    if (margin === "" || margin.length <= outerIndent) throw new Unusual();

    const { text } = this;
    const lines: string[] = [];
    this.offset = text.indexOf("\n", this.offset);
    for (let start = this.offset + 1; start < text.length;) {
      const end = text.indexOf("\n", start);
      const line = text.slice(start, end);
      // What a line of only white space stands for depends on its length and its place.
      if (line !== "" && line.trim() === "") throw new Unusual();
      if (line !== "" && !line.startsWith(margin)) break;
      lines.push(line.slice(margin.length));
      this.startLine(start);
      this.offset = end;
      start = end + 1;
    }

    while (lines.at(-1) === "") lines.pop();
    const body = lines.join("\n");
    return (style === ">" ? body.replace(FOLD, fold) : body) + (chomping ? "" : "\n");
  }

  private startLine(offset: number): void {
    this.line++;
    this.lineStart = this.offset = offset;
  }

  private isAt(pattern: RegExp): boolean {
    pattern.lastIndex = this.offset;
    return pattern.test(this.text);
  }

  private endOfSingleQuoted(start: number): number {
    let end = this.text.indexOf("'", start);
    while (end >= 0 && this.text.charAt(end + 1) === "'") end = this.text.indexOf("'", end + 2);
    return end;
  }

  private endOfDoubleQuoted(start: number): number {
    for (let end = this.text.indexOf('"', start); ; end = this.text.indexOf('"', end + 1)) {
      let backslashes = 0;
      while (this.text.charAt(end - backslashes - 1) === "\\") backslashes++;
      if (backslashes % 2 === 0) return end;
    }
  }
}

function fold(_: string, line: string, emptyLines: string): string {
  return line + (emptyLines || " ");
}

/** JSON's escapes are some of YAML's, and mean the same. */
function unescaped(inside: string): string {
  try {
    return JSON.parse(`"${inside}"`) as string;
  } catch {
    throw new Unusual();
  }
}
