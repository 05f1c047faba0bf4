// Reads the YAML that people mostly write, in a tenth of the library's time. It gives exactly what
// the library and `DocumentReader` would, or else nothing: every error is theirs to explain.
import { LIMITS } from "../limits.ts";
import { Sourced, type Positions } from "../values/source.ts";
import type { Value, ValueMap } from "../values/value.ts";
import { mayHoldTooMany } from "./yaml-limits.ts";
import { mayBeSlip, plainValue } from "./yaml-scalar.ts";
import { DOCUMENT_END, Scanner, Unusual } from "./yaml-scanner.ts";

/** Control characters, a carriage return that ends no line, and a byte-order mark. */
const ODD_CHARACTER = /[^\t\n -\uFEFE\uFF00-\uFFFF]/;
// Both are well short of where a file is refused.
const DEEPEST = LIMITS.nestingDepth / 2;
const LONGEST_KEY = 500;

/**
 * The documents of a file that is made of lists, maps, comments, scalars on one line, and `|` and
 * `>` blocks. Undefined if it has anything else, such as an anchor, a tag or a mistake.
 */
export function readOrdinaryYaml(given: string, file: string): Sourced[] | undefined {
  if (mayHoldTooMany(given)) return undefined;
  const text = given.replaceAll("\r\n", "\n");
  if (ODD_CHARACTER.test(text)) return undefined;
  try {
    return new OrdinaryReader(text.endsWith("\n") ? text : `${text}\n`).documents(file);
  } catch (error) {
    if (error instanceof Unusual) return undefined;
    throw error;
  }
}

/**
 * A method that reads a value adds its positions to `into`. Outside brackets, it then goes on to
 * the first word of the next line. `outer` is the indent of the list or map that it is in.
 */
class OrdinaryReader extends Scanner {
  private depth = 0;
  private values = 0;

  documents(file: string): Sourced[] {
    const documents: Sourced[] = [];
    this.skipBlanks();
    while (this.next !== "") {
      if (this.indent === DOCUMENT_END) {
        if (!this.isAtMark("---")) throw new Unusual();
        this.offset += "---".length;
        this.endLine();
        this.values++;
        continue;
      }
      const around: Positions = [1, 1];
      const value = this.blockValue(DOCUMENT_END, around);
      if (this.indent !== DOCUMENT_END) throw new Unusual();
      documents.push(new Sourced(value, { file, positions: around[2] as Positions }));
    }
    if (this.values > LIMITS.expandedValues) throw new Unusual();
    return documents;
  }

  /** A value that starts a line or follows a dash, where a list or a map may begin. */
  private blockValue(outer: number, into: Positions): Value {
    if (this.isAtMark("-")) return this.blockList(into);
    if (this.isAtBracket()) return this.lineValue(outer, into);
    if (this.isAtKey()) return this.blockMap(into);
    if (outer === DOCUMENT_END) throw new Unusual();
    return this.lineValue(outer, into);
  }

  private isAtBracket(): boolean {
    return this.next === "[" || this.next === "{";
  }

  private isAtKey(): boolean {
    if (this.isAtBlockText()) return false;
    const start = this.offset;
    if (this.quoted() === undefined) this.plain(false);
    const isKey = this.isAtMark(":");
    this.offset = start;
    return isKey;
  }

  private isAtBlockText(): boolean {
    return this.next === "|" || this.next === ">";
  }

  private blockList(into: Positions): Value[] {
    const { indent } = this;
    const positions = this.enter(into);
    const list: Value[] = [];
    do list.push(this.valueAfter("-", indent, positions));
    while (this.indent === indent && this.isAtMark("-"));
    this.depth--;
    return list;
  }

  private blockMap(into: Positions): ValueMap {
    const { indent } = this;
    const positions = this.enter(into);
    const map: ValueMap = new Map();
    do {
      const key = this.key(map, false, positions);
      if (!this.isAtMark(":")) throw new Unusual();
      map.set(key, this.valueAfter(":", indent, positions));
    } while (this.indent === indent);
    this.depth--;
    return map;
  }

  /** The value of an item or an entry: on the mark's line, below it, or none. */
  private valueAfter(mark: "-" | ":", outer: number, into: Positions): Value {
    this.offset++;
    this.skipSpaces();
    if (this.next !== "\n" && this.next !== "#") {
      return mark === "-" ? this.blockValue(outer, into) : this.lineValue(outer, into);
    }

    const position = this.position();
    this.skipBlanks();
    if (this.isAtMark("-") && this.indent >= (mark === ":" ? outer : outer + 1)) {
      return this.blockList(into);
    }
    if (this.indent <= outer) {
      this.values++;
      into.push(position);
      return null;
    }
    // Where a scalar below its mark ends, the library decides by the comments above it too.
    return this.isAtBracket() ? this.lineValue(outer, into) : this.blockMap(into);
  }

  private lineValue(outer: number, into: Positions): Value {
    let value: Value;
    if (this.isAtBlockText()) {
      this.values++;
      into.push(this.position());
      value = this.blockText(outer);
    } else {
      value = this.flowValue(outer, false, into);
    }
    this.endLine();
    return value;
  }

  private endLine(): void {
    if (!this.skipBlanks()) throw new Unusual();
  }

  private flowValue(outer: number, isInBrackets: boolean, into: Positions): Value {
    const { next } = this;
    if (next === "[") return this.flowList(outer, isInBrackets, into);
    if (next === "{") return this.flowMap(outer, isInBrackets, into);
    this.values++;
    into.push(this.position());
    return this.quoted() ?? plainValue(this.soundPlain(isInBrackets));
  }

  private flowList(outer: number, isInBrackets: boolean, into: Positions): Value[] {
    const positions = this.enter(into);
    const list: Value[] = [];
    while (this.hasItem(list.length, "]", outer, isInBrackets)) {
      list.push(this.flowValue(outer, true, positions));
    }
    this.depth--;
    return list;
  }

  private flowMap(outer: number, isInBrackets: boolean, into: Positions): ValueMap {
    const positions = this.enter(into);
    const map: ValueMap = new Map();
    while (this.hasItem(map.size, "}", outer, isInBrackets)) {
      const key = this.key(map, true, positions);
      if (this.next !== ":") throw new Unusual();
      this.offset++;
      if (this.skipInBrackets() && this.indent <= outer) throw new Unusual();
      map.set(key, this.flowValue(outer, true, positions));
    }
    this.depth--;
    return map;
  }

  /** Passes the opening bracket or a comma and says so, or else passes the closing bracket. */
  private hasItem(itemsRead: number, closing: string, outer: number, isInner: boolean): boolean {
    let isNewLine = itemsRead > 0 && this.skipInBrackets();
    if (itemsRead === 0 || this.next === ",") {
      if (isNewLine && this.indent <= outer) throw new Unusual();
      this.offset++;
      isNewLine = this.skipInBrackets();
    } else if (this.next !== closing) {
      throw new Unusual();
    }

    const isClosed = this.next === closing;
    // The outermost closing bracket may stand under the key or the dash.
    const leastIndent = isClosed && !isInner ? outer : outer + 1;
    if (isNewLine && this.indent < leastIndent) throw new Unusual();
    if (isClosed) this.offset++;
    return !isClosed;
  }

  /** The library refuses some comments in brackets that are not indented. */
  private skipInBrackets(): boolean {
    const start = this.offset;
    const isNewLine = this.skipBlanks();
    if (isNewLine && this.text.slice(start, this.offset).includes("\n#")) throw new Unusual();
    return isNewLine;
  }

  private key(map: ValueMap, isInBrackets: boolean, into: Positions): string {
    const start = this.offset;
    into.push(this.position());
    const key = this.quoted() ?? this.soundPlain(isInBrackets);
    if (key === "<<" || map.has(key) || this.offset - start > LONGEST_KEY) throw new Unusual();
    return key;
  }

  private soundPlain(isInBrackets: boolean): string {
    const text = this.plain(isInBrackets);
    if (mayBeSlip(text)) throw new Unusual();
    return text;
  }

  /** Starts a list or a map, and returns its positions. */
  private enter(into: Positions): Positions {
    if (++this.depth > DEEPEST) throw new Unusual();
    this.values++;
    const positions = this.position();
    into.push(positions);
    return positions;
  }
}
