import { Composer, Lexer, Parser, type CST, type Document, type Range } from "yaml";
import { LIMITS, MiB } from "../limits.ts";
import { Problem, type Location } from "../problem.ts";
import { Tally } from "./yaml-tally.ts";

export type Locate = (offset: number) => Location;

export function tooDeep(at: Location): Problem {
  const message = `values are nested more than ${LIMITS.nestingDepth} deep`;
  return new Problem({ code: "LimitExceeded", at, message, remedy: "Flatten the structure." });
}

export function tooManyValues(at: Location): Problem {
  const message = "this file holds more than 1 million values, counting what aliases repeat";
  return new Problem({ code: "LimitExceeded", at, message, remedy: "Split it, or repeat less." });
}

/** The library's documents, stopped before size, nesting or nonsense can cost time or stack. */
export function* boundedDocuments(text: string, locate: Locate): Generator<Document.Parsed> {
  const offset = mayHoldTooMany(text) ? (excessByLines(text) ?? excessByTally(text)) : undefined;
  if (offset !== undefined) throw tooManyValues(locate(offset));
  yield* new BoundedComposer().compose(boundedTokens(text, locate), true);
}

const MAX_COMPLAINTS = 1000;
const LONGEST_KEY = 1024;

function lengthOf([start, end]: Range): number {
  return end - start;
}

/** The library makes an Error, with its stack, of each of what may be millions of complaints. */
class BoundedComposer extends Composer {
  private complaints = 0;

  constructor() {
    // Every scalar is left as text, and given its type by the reader, which keeps how it was typed.
    super({ schema: "failsafe", uniqueKeys: false });
    const record = Reflect.get(this, "onError") as (...complaint: unknown[]) => void;
    Reflect.set(this, "onError", (at: unknown, code: string, text: string, isWarning?: true) => {
      // After an empty value, the library takes the comments above a key for part of it.
      if (code === "KEY_OVER_1024_CHARS" && lengthOf(at as Range) < LONGEST_KEY) return;
      if (!isWarning && ++this.complaints <= MAX_COMPLAINTS) record(at, code, text);
    });
  }

  override next(token: CST.Token): Generator<Document.Parsed, void> {
    this.complaints = 0;
    return super.next(token);
  }
}

/** The parser keeps an object for each blank. Whole lines of them past this many are passed over. */
const BLANKS_KEPT = 20;

function* boundedTokens(text: string, locate: Locate): Generator<CST.Token> {
  const parser = new Parser();
  const tally = new Tally();
  let heldLine: string[] | undefined;
  for (const lexeme of new Lexer().lex(text)) {
    tally.add(lexeme);
    if (tally.blanks > BLANKS_KEPT && heldLine) {
      if (isLineEnd(lexeme)) [parser.offset, heldLine.length] = [tally.offset, 0];
      else heldLine.push(lexeme);
      continue;
    }
    for (const held of heldLine ?? []) yield* parser.next(held);
    heldLine = tally.blanks > BLANKS_KEPT && isLineEnd(lexeme) ? [] : undefined;

    for (const token of parser.next(lexeme)) {
      yield token;
      // The parser has lost its place, and would call every further token an error.
      if (token.type === "error") return;
    }
    // Besides collections, the stack holds the document and the scalar being read.
    if (parser.stack.length > LIMITS.nestingDepth + 2) {
      throw tooDeep(locate(Math.max(0, parser.offset - 1)));
    }
    if (tally.isAdrift) break;
  }
  yield* parser.end();
  if (tally.isAdrift) {
    yield { type: "error", offset: parser.offset - 1, source: "", message: "expected a new item" };
  }
}

function isLineEnd(lexeme: string): boolean {
  return lexeme === "\n" || lexeme === "\r\n";
}

// Counts that say where a file passes the limit of values, each slower and closer than the last.

const STARTS_VALUE = /[-:,?[{]/g;

export function mayHoldTooMany(text: string): boolean {
  if (text.length <= LIMITS.expandedValues) return false;
  const pattern = new RegExp(STARTS_VALUE);
  for (let count = 0; count <= LIMITS.expandedValues; count++) {
    if (!pattern.test(text)) return false;
  }
  return true;
}

const KEY = String.raw`[\w"./-]+:`;
/** After a comma or a bracket at the end of the line above, as JSON is printed. */
const ITEM_IN_BRACKETS = String.raw`(?<=[,[]\r?\n *)["{[\d].*`;
const ENTRY_LINE = new RegExp(
  String.raw`^( *)(?! )(?:(?:-( ${KEY})?|${KEY})(?:[ \t].*)?|${ITEM_IN_BRACKETS})$`,
  "gm",
);
const OPENS_BLOCK_TEXT = /\s[|>][-+\d]{0,2}(?:\s|$)/;

/** Sees only the values that start a line. */
function excessByLines(text: string): number | undefined {
  let values = 0;
  let blockTextIndent = Infinity;
  for (const { 0: line, 1: indent = "", 2: keyAfterDash, index } of text.matchAll(ENTRY_LINE)) {
    if (indent.length > blockTextIndent) continue;
    blockTextIndent = OPENS_BLOCK_TEXT.test(line) ? indent.length : Infinity;
    values += keyAfterDash === undefined ? 1 : 2;
    if (values > LIMITS.expandedValues) return index;
  }
  return undefined;
}

function excessByTally(text: string): number | undefined {
  const tally = new Tally();
  for (const lexeme of new Lexer().lex(text)) {
    const { offset } = tally;
    tally.add(lexeme);
    if (tally.values > LIMITS.expandedValues) return offset;
    // The parser refuses these at once, and by their own name.
    if (tally.isAdrift || tally.openBrackets > LIMITS.nestingDepth + 1) return undefined;
  }
  return undefined;
}

const HEAD_VALUES = 2000;

/**
 * The start of a large file, and how much of that reads as it does in the whole, being far from
 * the cut. Undefined where reading it twice would cost much.
 */
export function headOf(text: string): { text: string; soundLength: number } | undefined {
  if (text.length <= MiB) return undefined;
  const tally = new Tally();
  let soundLength = 0;
  for (const lexeme of new Lexer().lex(text.slice(0, MiB / 2))) {
    if (tally.values <= HEAD_VALUES) soundLength = tally.offset;
    else if (tally.values > 2 * HEAD_VALUES)
      return { text: text.slice(0, tally.offset), soundLength };
    tally.add(lexeme);
  }
  return undefined;
}
