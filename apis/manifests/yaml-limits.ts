import { CST, Lexer, Parser } from "yaml";
import { LIMITS } from "../limits.ts";
import { Problem, type Location } from "../problem.ts";

export type Locate = (offset: number) => Location;

export function tooDeep(at: Location): Problem {
  const message = `values are nested more than ${LIMITS.nestingDepth} deep`;
  return new Problem({ code: "LimitExceeded", at, message, remedy: "Flatten the structure." });
}

export function tooManyValues(at: Location): Problem {
  const message = "this file holds more than 1 million values, counting what aliases repeat";
  return new Problem({ code: "LimitExceeded", at, message, remedy: "Split it, or repeat less." });
}

/** The library's parser, stopped before size or deep nesting can cost it time or stack. */
export function* boundedTokens(text: string, locate: Locate): Generator<CST.Token> {
  if (text.length > LIMITS.expandedValues) {
    const offset = excessByLines(text) ?? excessByPunctuation(text);
    if (offset !== undefined) throw tooManyValues(locate(offset));
  }
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      // The parser has lost its place, and would call every further token an error.
      if (token.type === "error") return;
    }
    // Besides collections, the stack holds the document and the scalar being read.
    if (parser.stack.length > LIMITS.nestingDepth + 2) {
      throw tooDeep(locate(Math.max(0, parser.offset - 1)));
    }
  }
  yield* parser.end();
}

// Two counts that say where a file passes the limit of values, in a small part of the time and
// memory that parsing takes. They may be low; the reader's own count is exact.

const ENTRY_LINE = /^( *)(?:-|[\w"./-]+:)(?:[ \t].*)?$/gm;
const OPENS_BLOCK_TEXT = /\s[|>][-+\d]{0,2}(?:\s|$)/;
const BRACKETS = new Map(Object.entries({ "[": 1, "{": 1, "]": -1, "}": -1 }));

/** The quicker count, which sees one value on a line at most. */
function excessByLines(text: string): number | undefined {
  let values = 0;
  let blockTextIndent = Infinity;
  for (const { 0: line, 1: indent = "", index } of text.matchAll(ENTRY_LINE)) {
    if (indent.length > blockTextIndent) continue;
    blockTextIndent = OPENS_BLOCK_TEXT.test(line) ? indent.length : Infinity;
    if (++values > LIMITS.expandedValues) return index;
  }
  return undefined;
}

function excessByPunctuation(text: string): number | undefined {
  const { SCALAR, DOCUMENT, FLOW_END } = CST;
  let values = 0;
  let offset = 0;
  let openBrackets = 0;
  let isScalar = false;
  let isItemCounted = false;
  for (const lexeme of new Lexer().lex(text)) {
    if (isScalar) {
      isScalar = false;
    } else if (lexeme === SCALAR || lexeme === DOCUMENT || lexeme === FLOW_END) {
      // These are the lexer's own marks, and no part of the text.
      isScalar = lexeme === SCALAR;
      if (!isScalar) openBrackets = 0;
      continue;
    } else if (BRACKETS.has(lexeme)) {
      openBrackets += BRACKETS.get(lexeme) ?? 0;
      // The parser refuses these at once, and by their own name.
      if (openBrackets < 0 || openBrackets > LIMITS.nestingDepth + 1) return undefined;
    } else if (lexeme === ":" || lexeme === "-" || lexeme === "---") {
      values += 1;
      isItemCounted = true;
    } else if (lexeme === ",") {
      if (!isItemCounted) values += 1;
      isItemCounted = false;
    }
    if (values > LIMITS.expandedValues) return offset;
    offset += lexeme.length;
  }
  return undefined;
}
