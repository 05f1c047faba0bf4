// Jinja's tokens, under the type names that nunjucks' parser expects. Whitespace control, comments
// and `raw` are settled here, so the parser never sees them.
import type { Problem } from "../../../apis/problem.ts";
import type { Origin } from "../contract.ts";
import { escapePattern, SPACE, stripEnd, stripStart } from "../python/text.ts";
import { DEFAULT_DIALECT, type Dialect } from "./dialect.ts";
import { locate, syntaxProblem } from "./place.ts";
import { unescape } from "./string-literal.ts";
import type { Position } from "./tree.ts";

export interface Token extends Position {
  type: string;
  value: string;
  /** Where it starts and ends in the text. Only those of words and data span anything. */
  from: number;
  to: number;
}

const DIGITS = String.raw`\d+(?:_\d+)*`;
const WORDS = [
  ["symbol", /[A-Za-z_]\w*(?![\w\u0080-\uffff])/y],
  ["operator", /\/\/|\*\*|[=!<>]=|[-+*/%~<>=.,:|()[\]{}]/y],
  ["string", /'[^'\\]*(?:\\[^][^'\\]*)*'|"[^"\\]*(?:\\[^][^"\\]*)*"/y],
  // Not after a dot, for `rows.0.1`.
  ["float", new RegExp(`(?<!\\.)${DIGITS}(?:(?:\\.${DIGITS})?e[-+]?${DIGITS}|\\.${DIGITS})`, "iy")],
  ["int", /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy],
  ["symbol", /[\p{XID_Start}_]\p{XID_Continue}*/uy],
] as const;
const SPACES = new RegExp(`[${SPACE}]*`, "y");

interface Patterns {
  opening: RegExp;
  raw: RegExp;
  endRaw: RegExp;
}

function patternsOf(dialect: Dialect): Patterns {
  const { block_start_string: block, variable_start_string, comment_start_string } = dialect;
  const starts = [block, variable_start_string, comment_start_string]
    .sort((a, b) => b.length - a.length)
    .map(escapePattern);
  const end = escapePattern(dialect.block_end_string);
  return {
    opening: new RegExp(`(${starts.join("|")})([-+]?)`, "g"),
    raw: new RegExp(`\\s*raw\\s*(?:-${end}\\s*|${end})`, "y"),
    endRaw: new RegExp(`${escapePattern(block)}([-+]?)\\s*endraw\\s*([-+]?)${end}`, "g"),
  };
}

const DEFAULT_PATTERNS = patternsOf(DEFAULT_DIALECT);

export class Lexer {
  /** nunjucks' parser measures these to look for whitespace markers, and finds none. */
  readonly tags = { VARIABLE_START: "{{" };
  private readonly tokens: Token[] = [];
  private consumed = 0;

  private readonly text: string;
  private readonly origin: Origin;
  private readonly dialect: Dialect;
  private readonly patterns: Patterns;
  private index = 0;
  private lineno = 0;
  private lineStart = 0;
  private nextNewline: number;

  constructor(text: string, origin: Origin, dialect: Dialect) {
    this.text = text;
    this.origin = origin;
    this.dialect = dialect;
    this.patterns = dialect === DEFAULT_DIALECT ? DEFAULT_PATTERNS : patternsOf(dialect);
    this.nextNewline = text.indexOf("\n");
  }

  nextToken(): Token | null {
    return this.tokens[this.consumed++] ?? null;
  }

  /** The token that `nextToken` will return. */
  get upcoming(): Token | undefined {
    return this.tokens[this.consumed];
  }

  /** Reads text without braces, as if it stood in `{{ }}`. */
  scanExpression(): this {
    while (this.skipSpace()) this.scanWord(false);
    this.push("variable-end", "");
    return this;
  }

  scanTemplate(start: number): this {
    this.index = start;
    for (let tag = this.find(this.patterns.opening); tag; tag = this.find(this.patterns.opening)) {
      const [whole, opening = "", marker = ""] = tag;
      const isVariable = opening === this.dialect.variable_start_string;
      this.scanData(tag.index, isVariable && marker === "" ? "+" : marker);
      const position = this.position();
      this.index += whole.length;

      if (isVariable) this.scanTag("variable", opening, position);
      else if (opening === this.dialect.comment_start_string) this.scanComment(position);
      else if (this.find(this.patterns.raw)) this.scanRaw(position);
      else this.scanTag("block", opening, position);
    }
    this.scanData(this.text.length, "+");
    return this;
  }

  /** `marker` is that of the tag which follows: `-` strips all space before it, `+` none. */
  private scanData(end: number, marker: string): void {
    let data = this.text.slice(this.index, end);
    if (marker === "-") {
      data = stripEnd(data);
    } else if (marker === "" && this.dialect.lstrip_blocks) {
      const lastLine = data.lastIndexOf("\n") + 1;
      const startsLine = lastLine > 0 || this.index === 0 || this.text[this.index - 1] === "\n";
      if (startsLine && stripStart(data.slice(lastLine)) === "") data = data.slice(0, lastLine);
    }
    if (data !== "") {
      this.push("data", data.replaceAll("\n", this.dialect.newline_sequence), data.length);
    }
    this.index = end;
  }

  private scanComment(start: Position): void {
    const closing = this.dialect.comment_end_string;
    const end = this.text.indexOf(closing, this.index);
    if (end < 0) throw this.unclosed(this.dialect.comment_start_string, closing, start);
    const marker = end > this.index ? this.text.charAt(end - 1) : "";
    this.index = end + closing.length;
    this.trimAfter(marker);
  }

  private scanRaw(start: Position): void {
    this.index = this.patterns.raw.lastIndex;
    const end = this.find(this.patterns.endRaw);
    if (!end) throw this.unclosed("{% raw %}", "{% endraw %}", start);
    this.scanData(end.index, end[1] ?? "");
    this.index += end[0].length;
    this.trimAfter(end[2] ?? "");
  }

  private scanTag(kind: "variable" | "block", opening: string, start: Position): void {
    const isBlock = kind === "block";
    const closing = isBlock ? this.dialect.block_end_string : this.dialect.variable_end_string;
    // Ansible leaves backslashes alone in a parameter's `{{ }}`, since YAML has had its turn.
    const keepsBackslashes = !isBlock && !this.origin.isFile;
    this.tokens.push({
      type: `${kind}-start`,
      value: "",
      ...start,
      from: this.index,
      to: this.index,
    });

    let depth = 0;
    while (this.skipSpace()) {
      const next = this.text.charAt(this.index);
      const marker = next === "-" || (next === "+" && isBlock) ? next : "";
      if (depth <= 0 && this.text.startsWith(closing, this.index + marker.length)) {
        this.push(`${kind}-end`, closing);
        this.index += marker.length + closing.length;
        if (isBlock || marker) this.trimAfter(marker);
        return;
      }
      this.scanWord(keepsBackslashes);
      // Only a bracket that is also the start of `closing` can be mistaken for it.
      if (next === (closing.startsWith("]") ? "[" : "{")) depth++;
      else if (next === (closing.startsWith("]") ? "]" : "}")) depth--;
    }
    throw this.unclosed(opening, closing, start);
  }

  private scanWord(keepsBackslashes: boolean): void {
    for (const [type, pattern] of WORDS) {
      const word = this.find(pattern)?.[0];
      if (word === undefined) continue;
      const value = type === "string" ? this.readString(word, keepsBackslashes) : word;
      this.push(type, value, word.length);
      this.index += word.length;
      return;
    }

    const character = String.fromCodePoint(this.text.codePointAt(this.index) ?? 0);
    if (`'"`.includes(character)) {
      throw this.problem("this quote is never closed", `End the text with ${character}.`);
    }
    const remedy = "‘’“”".includes(character)
      ? "Use straight quotes in place of typographic ones."
      : "Remove it, or wrap text that is not a template in {% raw %} and {% endraw %}.";
    throw this.problem(`unexpected character "${character}"`, remedy);
  }

  private readString(literal: string, keepsBackslashes: boolean): string {
    const body = literal.slice(1, -1).replaceAll("\n", this.dialect.newline_sequence);
    const text = keepsBackslashes ? body : unescape(body);
    if (text !== undefined) return text;
    throw this.problem(`malformed escape in ${literal}`, "Write a backslash as \\\\.");
  }

  private trimAfter(marker: string): void {
    if (marker === "-") this.skipSpace();
    else if (marker !== "+" && this.dialect.trim_blocks && this.text[this.index] === "\n") {
      this.index++;
    }
  }

  /** Returns whether there is more to read. */
  private skipSpace(): boolean {
    this.index += this.find(SPACES)?.[0].length ?? 0;
    return this.index < this.text.length;
  }

  private find(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.index;
    return pattern.exec(this.text);
  }

  private push(type: string, value: string, length = 0): void {
    const { lineno, colno } = this.position();
    this.tokens.push({ type, value, lineno, colno, from: this.index, to: this.index + length });
  }

  private position(): Position {
    while (this.nextNewline >= 0 && this.nextNewline < this.index) {
      this.lineno++;
      this.lineStart = this.nextNewline + 1;
      this.nextNewline = this.text.indexOf("\n", this.lineStart);
    }
    return { lineno: this.lineno, colno: this.index - this.lineStart };
  }

  private unclosed(opening: string, closing: string, start: Position): Problem {
    const remedy = `Close it with "${closing}", or write {{ '${opening}' }} for the text itself.`;
    return this.problem(`"${opening}" is never closed`, remedy, start);
  }

  private problem(message: string, remedy: string, position = this.position()): Problem {
    return syntaxProblem(locate(this.origin, position), message, remedy);
  }
}
