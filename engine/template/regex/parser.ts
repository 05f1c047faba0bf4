// Reads a regular expression in the syntax of Python 3.11.
import { LIMITS } from "../../../apis/limits.ts";
import { Problem } from "../../../apis/problem.ts";
import { quoted } from "../../../apis/values/value.ts";
import * as characters from "./characters.ts";
import { type Part, type Tree, widthOf } from "./tree.ts";

const QUANTIFIER = /(?:([*+?])|\{(?!\})(\d*)(?:(,)(\d*))?\})([?+]?)/y;
const NAME = String.raw`[\p{XID_Start}_]\p{XID_Continue}*`;
const NAMED_GROUP = new RegExp(`P<(${NAME})>`, "uy");
const CONTROLS: Partial<Record<string, number>> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };
const NOTHING: Part = { kind: "sequence", parts: [] };

/** `flags` are letters, as in `(?im)`. */
export function parsePattern(source: string, flags: string): Tree {
  return new Parser(source, flags).parse();
}

class Parser {
  private readonly source: string;
  private flags: string;
  private index = 0;
  private depth = 0;
  private groupCount = 0;
  private highestRead = 0;
  private readonly names = new Map<string, number>();
  private readonly closedGroups = new Map<number, Part>();

  constructor(source: string, flags: string) {
    this.source = source;
    this.flags = flags;
  }

  parse(): Tree {
    while (this.skipComments()) {
      const added = this.take(/\(\?([aimsux]+)\)/y)?.[1];
      if (added === undefined) break;
      this.flags += added;
    }
    const root = this.choice();
    if (this.index < this.source.length) this.invalid("unbalanced parenthesis");
    if (this.highestRead > this.groupCount) this.invalid("a condition names no group");
    const { groupCount, names } = this;
    return { root, groupCount, names, readsGroups: this.highestRead > 0 };
  }

  private choice(): Part {
    const first = this.sequence();
    const branches = [first];
    while (this.take(/\|/y)) branches.push(this.sequence());
    return branches.length === 1 ? first : { kind: "choice", branches };
  }

  private sequence(): Part {
    const parts: Part[] = [];
    while (this.skipComments() && !"|)".includes(this.source.charAt(this.index))) {
      if (this.take(QUANTIFIER)) this.invalid("nothing to repeat");
      const atom = this.atom();
      parts.push(atom.kind === "anchor" ? atom : this.quantified(atom));
    }
    return { kind: "sequence", parts };
  }

  private quantified(body: Part): Part {
    this.skipComments();
    const match = this.take(QUANTIFIER);
    if (!match) return body;
    const [, sign, low = "", comma, high = "", mode] = match;
    const min = sign === "+" ? 1 : Number(low);
    let max = sign === "?" ? 1 : Infinity;
    if (!sign && (!comma || high !== "")) max = Number(comma ? high : low);
    if (min > max) this.invalid("a repetition's least count is above its greatest");

    const repeat = { kind: "repeat", body, min, max, isLazy: mode === "?" } as const;
    if (mode !== "+") return repeat;
    // A possessive quantifier gives back neither a round nor a part of one.
    const round: Part = body.kind === "character" ? body : { kind: "atomic", body };
    return { kind: "atomic", body: { ...repeat, body: round } };
  }

  private atom(): Part {
    const character = this.character();
    const isMultiline = this.flags.includes("m");
    switch (character) {
      case "(":
        return this.parenthesis();
      case "[":
        return this.brackets();
      case "\\":
        return this.escape();
      case ".":
        return {
          kind: "character",
          set: this.flags.includes("s") ? characters.ANY : characters.ANY_BUT_NEWLINE,
        };
      case "^":
        return anchor(isMultiline ? characters.LINE_START : characters.TEXT_START);
      case "$":
        return anchor(isMultiline ? characters.LINE_END : characters.LAST_LINE_END);
      default:
        return this.single(rangeOf(character));
    }
  }

  private single(member: characters.Member): Part {
    const isLiteral = typeof member !== "string" && !this.flags.includes("i");
    const literal = isLiteral ? String.fromCodePoint(member[0]) : undefined;
    return { kind: "character", set: characters.setOf([member], this.flags), literal };
  }

  private parenthesis(): Part {
    if (++this.depth > LIMITS.nestingDepth) this.invalid("its groups are nested too deep");
    const part = this.take(/\?/y) ? this.extension() : this.group();
    if (!this.take(/\)/y)) this.invalid('missing ")"');
    this.depth--;
    return part;
  }

  private group(): Part {
    const group = ++this.groupCount;
    const body = this.choice();
    this.closedGroups.set(group, body);
    return { kind: "group", group, body };
  }

  /** What follows `(?`. */
  private extension(): Part {
    const name = this.take(NAMED_GROUP)?.[1];
    if (name !== undefined) {
      if (this.names.has(name)) this.invalid(`two groups are named "${name}"`);
      this.names.set(name, this.groupCount + 1);
      return this.group();
    }
    const referred = this.take(/P=([^)]+)/y)?.[1];
    if (referred !== undefined) return this.reference(this.names.get(referred) ?? 0);
    const tested = this.take(/\(([^)]+)\)/y)?.[1];
    if (tested !== undefined) return this.condition(this.names.get(tested) ?? Number(tested));
    if (this.take(/>/y)) return { kind: "atomic", body: this.choice() };

    const look = this.take(/<?[=!]/y)?.[0];
    if (look === undefined) return this.flagged();
    const body = this.choice();
    const behind = look.startsWith("<") ? widthOf(body) : 0;
    if (Number.isNaN(behind)) this.invalid("a look-behind must have a fixed width");
    return { kind: "look", body, behind, isNegated: look.endsWith("!") };
  }

  /** `(?:...)`, with any flags that hold inside it. */
  private flagged(): Part {
    if (this.take(/[aimsux]+\)/y)) this.invalid("flags such as (?i) must come first");
    const [, added = "", removed = ""] =
      this.take(/([aimsux]*)(?:-([imsx]+))?:/y) ?? this.invalid('unknown kind of "(?"');
    const outer = this.flags;
    const dropped = added.includes("u") ? `${removed}a` : removed;
    this.flags = (outer + added).replace(/./g, (flag) => (dropped.includes(flag) ? "" : flag));
    const body = this.choice();
    this.flags = outer;
    return body;
  }

  private condition(group: number): Part {
    if (!Number.isInteger(group) || group < 1) this.invalid("a condition names no group");
    this.highestRead = Math.max(this.highestRead, group);
    const yes = this.sequence();
    return {
      kind: "condition",
      group,
      branches: [yes, this.take(/\|/y) ? this.sequence() : NOTHING],
    };
  }

  private reference(group: number): Part {
    const body = this.closedGroups.get(group) ?? this.invalid("a reference to no earlier group");
    this.highestRead = Math.max(this.highestRead, group);
    return { kind: "reference", group, body, ignoresCase: this.flags.includes("i") };
  }

  private escape(): Part {
    if (this.take(/A/y)) return anchor(characters.TEXT_START);
    if (this.take(/Z/y)) return anchor(characters.TEXT_END);
    const boundary = this.take(/[bB]/y)?.[0];
    if (boundary) return anchor(characters.wordBoundary(this.flags, boundary === "b"));
    const group = this.take(/(?![0-7]{3})[1-9]\d?/y)?.[0];
    return group === undefined ? this.single(this.escapedMember()) : this.reference(Number(group));
  }

  /** The escapes that mean the same inside and outside brackets. */
  private escapedMember(): characters.Member {
    const hex = this.take(/x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}/y)?.[0];
    if (hex !== undefined) return only(parseInt(hex.slice(1), 16));
    const octal = this.take(/(?![4-7][0-7]{2})[0-7]{1,3}/y)?.[0];
    if (octal !== undefined) return only(parseInt(octal, 8));

    const character = this.character();
    if ("dDsSwW".includes(character)) return character;
    const control = CONTROLS[character];
    if (control !== undefined) return only(control);
    if (character === "N") this.invalid("\\N{name} is not supported, but \\uXXXX is");
    if (/[a-z\d]/i.test(character)) this.invalid(`bad escape \\${character}`);
    return rangeOf(character);
  }

  private brackets(): Part {
    const isNegated = this.take(/\^/y) !== null;
    const members: characters.Member[] = [];
    do {
      const first = this.member();
      if (!this.take(/-(?!\])/y)) {
        members.push(first);
        continue;
      }
      const last = this.member();
      if (typeof first === "string" || typeof last === "string" || first[0] > last[0]) {
        this.invalid("bad range");
      }
      members.push([first[0], last[0]]);
    } while (!this.take(/\]/y));
    return { kind: "character", set: characters.setOf(members, this.flags, isNegated) };
  }

  private member(): characters.Member {
    const character = this.character();
    return character === "\\" ? this.escapedMember() : rangeOf(character);
  }

  /** Returns whether there is more to read. */
  private skipComments(): boolean {
    const isVerbose = this.flags.includes("x");
    this.take(isVerbose ? /(?:[ \t-\r]|#[^\n]*|\(\?#[^)]*\))+/y : /(?:\(\?#[^)]*\))+/y);
    return this.index < this.source.length;
  }

  private character(): string {
    return this.take(/[^]/uy)?.[0] ?? this.invalid("it ends too soon");
  }

  private take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.index;
    const match = token.exec(this.source);
    if (match) this.index = token.lastIndex;
    return match;
  }

  private invalid(reason: string): never {
    throw new Problem({
      code: "InvalidValue",
      message: `invalid regular expression ${quoted(this.source)}: ${reason}`,
      remedy: "Use Python's syntax, with a backslash before each sign that stands for itself.",
    });
  }
}

function anchor(holds: characters.Anchor): Part {
  return { kind: "anchor", holds };
}

function only(codePoint: number): characters.Range {
  return [codePoint, codePoint];
}

function rangeOf(character: string): characters.Range {
  return only(character.codePointAt(0) ?? 0);
}
