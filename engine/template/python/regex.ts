// Python's regular expressions, translated into JavaScript's. What has no exact counterpart is
// refused, since a pattern that quietly matches other text would edit the wrong line of a file.
import { messageOf, Problem } from "../../../apis/problem.ts";
import { spend } from "../runtime/budget.ts";
import { escapePattern, SPACE } from "./text.ts";

export interface PatternFlags {
  ignoreCase?: boolean;
  multiline?: boolean;
  dotAll?: boolean;
}

const INLINE_FLAGS = /\(\?([aimsux]+)\)/y;
const UNICODE_SETS = { d: "\\p{Nd}", s: SPACE, w: "\\p{L}\\p{N}_" };
const ASCII_SETS = { d: "0-9", s: "\\t-\\r ", w: "A-Za-z0-9_" };
const CONTROLS: Partial<Record<string, number>> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };

const MAX_CACHED = 256;
const cache = new Map<string, RegExp>();

/** The result has no state (no `g` or `y` flag), and its groups are numbered as in Python. */
export function compilePattern(pattern: string, flags: PatternFlags = {}): RegExp {
  const key = [flags.ignoreCase, flags.multiline, flags.dotAll, pattern].join();
  let compiled = cache.get(key);
  if (!compiled) {
    spend(pattern.length);
    compiled = new Translator(pattern, flags).translate();
    if (cache.size >= MAX_CACHED) cache.clear();
    cache.set(key, compiled);
  }
  return compiled;
}

/** A set such as `\d`, by what goes between the brackets. */
interface CharacterSet {
  members: string;
  isNegated: boolean;
}

interface Fragment {
  source: string;
  canBeEmpty: boolean;
}

function literal(codePoint: number): string {
  const character = String.fromCodePoint(codePoint);
  if (codePoint < 0x20 || codePoint > 0x7e) return `\\u{${codePoint.toString(16)}}`;
  return escapePattern(character);
}

function bracket({ members, isNegated }: CharacterSet): string {
  return `[${isNegated ? "^" : ""}${members}]`;
}

function consuming(source: string): Fragment {
  return { source, canBeEmpty: false };
}

function assertion(source: string): Fragment {
  return { source, canBeEmpty: true };
}

class Translator {
  private readonly pattern: string;
  private readonly flags: Set<string>;
  private index = 0;
  private readonly names = new Map<string, number>();
  private groupCount = 0;
  /** The captures that are sure to have matched at this point of the pattern. */
  private readonly certain = new Map<number, Fragment>();

  constructor(pattern: string, { ignoreCase, multiline, dotAll }: PatternFlags) {
    this.pattern = pattern;
    this.flags = new Set(`${ignoreCase ? "i" : ""}${multiline ? "m" : ""}${dotAll ? "s" : ""}`);
  }

  translate(): RegExp {
    for (let inline = this.take(INLINE_FLAGS); inline; inline = this.take(INLINE_FLAGS)) {
      for (const flag of inline[1] ?? "") this.flags.add(flag);
    }
    if (this.flags.has("a") && this.flags.has("i")) this.unsupported("(?a) with ignored case");
    const { source } = this.alternatives();
    if (this.index < this.pattern.length) this.invalid("unbalanced parenthesis");
    try {
      return new RegExp(source, this.flags.has("i") ? "iu" : "u");
    } catch (error) {
      return this.invalid(messageOf(error).split(": ").at(-1)?.toLowerCase() ?? "");
    }
  }

  private alternatives(): Fragment {
    const first = this.groupCount + 1;
    const branches = [this.sequence()];
    while (this.take(/\|/y)) {
      this.doubtGroupsFrom(first);
      branches.push(this.sequence());
    }
    if (branches.length > 1) this.doubtGroupsFrom(first);
    return {
      source: branches.map((branch) => branch.source).join("|"),
      canBeEmpty: branches.some((branch) => branch.canBeEmpty),
    };
  }

  private sequence(): Fragment {
    const whole = { source: "", canBeEmpty: true };
    while (this.skipComments() && !"|)".includes(this.pattern.charAt(this.index))) {
      const firstGroup = this.groupCount + 1;
      const part = this.quantified(this.atom(), firstGroup);
      whole.source += part.source;
      whole.canBeEmpty &&= part.canBeEmpty;
    }
    return whole;
  }

  private quantified(atom: Fragment, firstGroup: number): Fragment {
    this.skipComments();
    const match = this.take(/(?:([*+?])|\{(?!\})(\d*)(,\d*)?\})([?+]?)/y);
    if (!match) return atom;
    const [, sign, minimum = "", maximum = "", mode = ""] = match;
    if (mode === "+") this.unsupported("a possessive quantifier");

    // Python keeps what a group captured in an earlier round; JavaScript forgets it.
    for (let group = firstGroup; sign !== "?" && group <= this.groupCount; group++) {
      if (!this.certain.has(group)) this.unsupported("an optional group inside a repeated one");
    }
    const isOptional = sign !== "+" && Number(minimum) === 0;
    if (isOptional) this.doubtGroupsFrom(firstGroup);
    if (!atom.canBeEmpty) {
      const quantifier = sign ?? `{${Number(minimum)}${maximum}}`;
      return { source: atom.source + quantifier + mode, canBeEmpty: isOptional };
    }

    // Python allows a round that matches nothing. JavaScript does not, but allows such a choice.
    if (sign !== "?") this.unsupported("a repeated group that can be empty");
    return { ...atom, source: mode === "?" ? `(?:|${atom.source})` : `(?:${atom.source}|)` };
  }

  private atom(): Fragment {
    if (this.take(/[*+?]|\{(?!\})\d*(,\d*)?\}/y)) this.invalid("nothing to repeat");
    const character = this.character();
    switch (character) {
      case "(":
        return this.group();
      case "[":
        return consuming(this.characterClass());
      case "\\":
        return this.escape();
      case ".":
        return consuming(this.flags.has("s") ? "[^]" : "[^\\n]");
      case "^":
        return assertion(this.flags.has("m") ? "(?<=^|\\n)" : "^");
      case "$":
        return assertion(this.flags.has("m") ? "(?=$|\\n)" : "(?=\\n?$)");
      default:
        return consuming(literal(character.codePointAt(0) ?? 0));
    }
  }

  private group(): Fragment {
    const reference = this.take(/\?P=(\w+)\)/y)?.[1];
    if (reference !== undefined) return this.backreference(this.names.get(reference) ?? Infinity);

    const kind = this.take(/\?(?::|<?[=!])/y)?.[0];
    const name = kind ? undefined : this.take(/\?P<(\w+)>/y)?.[1];
    if (!kind && name === undefined && this.take(/\?/y)) {
      this.unsupported(`"(?${this.pattern.charAt(this.index)}" at this place`);
    }
    const first = this.groupCount + 1;
    if (!kind) this.groupCount++;
    if (name !== undefined) this.names.set(name, first);

    const body = this.alternatives();
    if (!this.take(/\)/y)) this.invalid('missing ")"');
    if (!kind) this.certain.set(first, body);
    if (kind?.endsWith("!")) this.doubtGroupsFrom(first);
    const source = `(${kind ?? (name === undefined ? "" : `?<${name}>`)}${body.source})`;
    return kind && kind !== "?:" ? assertion(source) : { ...body, source };
  }

  /** Where its group did not match, a reference fails in Python and succeeds in JavaScript. */
  private backreference(group: number): Fragment {
    if (group > this.groupCount) this.invalid("a reference to a group that does not exist");
    const body = this.certain.get(group) ?? this.unsupported("a reference to an optional group");
    return { ...body, source: `(?:\\${group})` };
  }

  private doubtGroupsFrom(first: number): void {
    for (let group = first; group <= this.groupCount; group++) this.certain.delete(group);
  }

  private escape(): Fragment {
    if (this.take(/A/y)) return assertion("^");
    if (this.take(/Z/y)) return assertion("$");
    const word = `[${this.sets.w}]`;
    const boundary = `(?<=${word})(?!${word})|(?<!${word})(?=${word})`;
    if (this.take(/b/y)) return assertion(`(?:${boundary})`);
    if (this.take(/B/y)) return assertion(`(?!${boundary}|^$)`);

    const reference = this.take(/(?![0-7]{3})[1-9]\d?/y)?.[0];
    if (reference !== undefined) return this.backreference(Number(reference));
    const escaped = this.escapedMember();
    return consuming(typeof escaped === "number" ? literal(escaped) : bracket(escaped));
  }

  /** The escapes that mean the same inside and outside brackets. */
  private escapedMember(): number | CharacterSet {
    const hex = this.take(/x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}/y)?.[0];
    if (hex !== undefined) return parseInt(hex.slice(1), 16);
    const octal = this.take(/[0-7]{1,3}/y)?.[0];
    if (octal !== undefined) return parseInt(octal, 8);

    const character = this.character();
    const lower = character.toLowerCase();
    if (lower === "d" || lower === "s" || lower === "w") {
      return { members: this.sets[lower], isNegated: lower !== character };
    }
    const control = CONTROLS[character];
    if (control !== undefined) return control;
    if (character === "N") this.unsupported("\\N{name}");
    if (/[a-z\d]/i.test(character)) this.invalid(`bad escape \\${character}`);
    return character.codePointAt(0) ?? 0;
  }

  private characterClass(): string {
    const isNegated = this.take(/\^/y) !== null;
    const inside = (codePoint: number): string => (codePoint === 0x2d ? "\\-" : literal(codePoint));
    let members = "";
    // JavaScript cannot put the opposite of a union, such as \W, between brackets.
    const opposites: string[] = [];
    do {
      const member = this.classMember();
      if (this.take(/-(?!\])/y)) {
        const last = this.classMember();
        if (typeof member !== "number" || typeof last !== "number") this.invalid("bad range");
        members += `${inside(member)}-${inside(last)}`;
      } else if (typeof member === "number") members += inside(member);
      else if (member.isNegated) opposites.push(bracket(member));
      else members += member.members;
    } while (!this.take(/\]/y));

    if (opposites.length === 0) return bracket({ members, isNegated });
    const union = [`[${members}]`, ...opposites].join("|");
    return `(?:(?${isNegated ? "!" : "="}${union})[^])`;
  }

  private classMember(): number | CharacterSet {
    const character = this.character();
    return character === "\\" ? this.escapedMember() : (character.codePointAt(0) ?? 0);
  }

  private get sets(): typeof UNICODE_SETS {
    return this.flags.has("a") ? ASCII_SETS : UNICODE_SETS;
  }

  /** Returns whether there is more to read. */
  private skipComments(): boolean {
    this.take(this.flags.has("x") ? /(?:[ \t-\r]|#[^\n]*|\(\?#[^)]*\))+/y : /(?:\(\?#[^)]*\))+/y);
    return this.index < this.pattern.length;
  }

  private character(): string {
    return this.take(/[^]/uy)?.[0] ?? this.invalid("it ends too soon");
  }

  private take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.index;
    const match = token.exec(this.pattern);
    if (match) this.index = token.lastIndex;
    return match;
  }

  private invalid(reason: string): never {
    throw new Problem({
      code: "InvalidValue",
      message: `invalid regular expression "${this.pattern}": ${reason}`,
      remedy: "Use Python's syntax, with a backslash before each sign that stands for itself.",
    });
  }

  private unsupported(feature: string): never {
    throw new Problem({
      code: "InvalidValue",
      message: `the regular expression "${this.pattern}" uses ${feature}, which is not supported`,
      remedy:
        "Rewrite it without. Flags such as (?i) go first, and (?:...) groups without capturing.",
    });
  }
}
