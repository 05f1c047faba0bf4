// Puts values into a shell script as text. It follows the script's quoting as far as every /bin/sh
// reads it alike, and refuses a value anywhere else.
import { Problem } from "../../apis/problem.ts";
import { quote } from "../module/words.ts";
import type { Piece } from "../template/contract.ts";

/** Stands for a value in the script. No script can hold this character itself. */
const HOLE = "\0";
const WORD_BREAK = /[ \t\n;&|<>()]/;
const SIMPLE_EXPANSION = /\$\{[^{}'"`\\\n()\0]*\}/y;
const SIMPLE_BACKTICKS = /`[^`'"\\#<(\0]*`/y;
const ARITHMETIC = /\$?\(\((?:[^()'"`\\#]|\([^()'"`\\#]*\))*\)\)/y;
const HERE_DOCUMENT = /<<(-?)[ \t]*(?:\\?([\w.-]+)|'([\w.-]+)'|"([\w.-]+)")(?=[ \t\n;&|<>])/y;
const CASE = /case[ \t\n]/y;

type Place = "bare" | "single" | "double" | "comment" | "arithmetic";

export function renderScript(pieces: readonly Piece[]): string {
  if (pieces.some(({ text }) => text.includes(HOLE))) {
    throw refusal("a script cannot hold a NUL character");
  }
  const script = pieces.map(({ kind, text }) => (kind === "value" ? HOLE : text)).join("");
  const places = new Scanner(script).scan();
  return pieces
    .map(({ kind, text }) => (kind === "value" ? spell(text, places.shift()) : text))
    .join("");
}

function spell(value: string, place: Place | undefined): string {
  switch (place) {
    case "bare":
      return quote(value);
    case "single":
      return quote(value).slice(1, -1);
    case "double":
      return `"${quote(value)}"`;
    case "comment":
      return "";
    default:
      if (place === "arithmetic" && /^-?\d+$/.test(value)) return value;
      throw refusal("a value in shell arithmetic must be a whole number");
  }
}

function refusal(message: string): Problem {
  return new Problem({
    code: "Refused",
    message,
    remedy: 'Pass it in "env" or "stdin" instead, or write {{ value | raw }} if it is code.',
  });
}

class Scanner {
  private readonly script: string;
  private readonly lastHole: number;
  private readonly places: Place[] = [];
  /** The open double quotes, command substitutions and subshells, innermost last. */
  private readonly open: ('"' | "$(" | "(")[] = [];
  private hereDocuments: { end: string; stripsTabs: boolean; depth: number }[] = [];
  private position = 0;
  private isWordStart = true;

  constructor(script: string) {
    this.script = script;
    this.lastHole = script.lastIndexOf(HOLE);
  }

  /** Says where each value stands. What follows the last one does not matter. */
  scan(): Place[] {
    while (this.position <= this.lastHole) {
      const character = this.script.charAt(this.position);
      const isQuoted = this.open.at(-1) === '"';
      if (character === "\\") this.escape();
      else if (character === "$") this.expansion(isQuoted);
      else if (character === "`") this.skip(SIMPLE_BACKTICKS, "in or after backticks");
      else if (character === HOLE) this.takeUpTo(this.position + 1, isQuoted ? "double" : "bare");
      else if (character === '"') this.doubleQuote(isQuoted);
      else if (isQuoted) this.position += 1;
      else this.unquoted(character);
    }
    return this.places;
  }

  private unquoted(character: string): void {
    if (character === "'") this.takeUpTo(this.find("'", this.position + 1) + 1, "single");
    else if (character === "#" && this.isWordStart) {
      this.takeUpTo(this.find("\n", this.position), "comment");
    } else if (this.sees("((")) this.arithmetic();
    else if (this.sees("<<<")) this.advance(3, true);
    else if (this.sees("<<")) this.announceHereDocument();
    else if (character === "\n") this.endLine();
    else if (character === ")") this.advance(1, this.open.pop() !== "$(");
    else {
      // The ")" of a case pattern looks like the end of the substitution.
      if (this.isWordStart && this.match(CASE) && this.open.includes("$(")) {
        this.refuse('after "case" in $(...)');
      }
      if (character === "(") this.open.push("(");
      this.advance(1, WORD_BREAK.test(character));
    }
  }

  private doubleQuote(isClosing: boolean): void {
    if (isClosing) this.open.pop();
    else this.open.push('"');
    this.advance(1, false);
  }

  private escape(): void {
    if (this.sees(`\\${HOLE}`)) this.refuse("right after a backslash");
    const joinsLines = this.sees("\\\n");
    if (joinsLines && /[$<(\w]/.test(this.script.charAt(this.position - 1))) {
      this.refuse("after a word that is split across lines");
    }
    this.advance(2, joinsLines && this.isWordStart);
  }

  private expansion(isQuoted: boolean): void {
    if (this.sees(`$${HOLE}`)) this.refuse('right after "$"');
    if (this.sees("$[") || (!isQuoted && this.sees("$'")))
      this.refuse("in or after $'...' or $[...]");

    if (this.sees("$((")) this.arithmetic();
    else if (this.sees("${")) this.skip(SIMPLE_EXPANSION, "in ${...}, or after one that nests");
    else if (this.sees("$(")) {
      this.open.push("$(");
      this.advance(2, true);
    } else if (this.sees("$$")) {
      // Shells differ on whether the second "$" can open something.
      if (/[({['\0]/.test(this.script.charAt(this.position + 2))) this.refuse('after "$$"');
      this.advance(2, false);
    } else this.advance(1, false);
  }

  private arithmetic(): void {
    const whole = this.match(ARITHMETIC)?.[0] ?? this.refuse("in or after nested arithmetic");
    if (/\$[\0(]/.test(whole.slice(1))) this.refuse("in or after nested arithmetic");
    this.takeUpTo(this.position + whole.length, "arithmetic");
    this.isWordStart = whole.startsWith("(");
  }

  private announceHereDocument(): void {
    const found = this.match(HERE_DOCUMENT) ?? this.refuse("after this here-document");
    const end = found[2] ?? found[3] ?? found[4] ?? "";
    this.hereDocuments.push({ end, stripsTabs: found[1] === "-", depth: this.open.length });
    this.advance(found[0].length, false);
  }

  private endLine(): void {
    this.advance(1, true);
    for (const { end, stripsTabs, depth } of this.hereDocuments) {
      if (depth > 0 || this.open.length > 0) this.refuse("after a here-document in brackets");
      let line: string;
      do {
        line = this.script.slice(this.position, this.find("\n", this.position));
        if (line.includes(HOLE)) this.refuse("in a here-document");
        if (mayRunOn(line)) this.refuse("after a here-document whose end is unclear");
        this.position += line.length + 1;
      } while ((stripsTabs ? line.replace(/^\t+/, "") : line) !== end);
    }
    this.hereDocuments = [];
  }

  private takeUpTo(end: number, place: Place): void {
    for (; this.position < end; this.position += 1) {
      if (this.script[this.position] === HOLE) this.places.push(place);
    }
    this.isWordStart = false;
  }

  private skip(pattern: RegExp, where: string): void {
    this.advance((this.match(pattern) ?? this.refuse(where))[0].length, false);
  }

  private advance(length: number, isWordStart: boolean): void {
    this.position += length;
    this.isWordStart = isWordStart;
  }

  private sees(text: string): boolean {
    return this.script.startsWith(text, this.position);
  }

  private match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.position;
    return pattern.exec(this.script);
  }

  private find(character: string, from: number): number {
    const index = this.script.indexOf(character, from);
    return index === -1 ? this.script.length : index;
  }

  private refuse(where: string): never {
    throw refusal(`a value ${where} cannot be kept as text in a shell script`);
  }
}

/** Whether a line of a here-document may take in the next, which could be the one that ends it. */
function mayRunOn(line: string): boolean {
  const rest = line.replace(/\$\([^()'"`\\#]*\)|\$\{[^{}'"`\\]*\}/g, "");
  return /\\$|`|\$[({]/.test(rest);
}
