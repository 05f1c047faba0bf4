import { Composer, LineCounter, Lexer, Parser, type CST } from "yaml";
import { LIMITS } from "../limits.ts";
import { Problem, type Location } from "../problem.ts";
import type { Sourced } from "../values/source.ts";
import { DocumentReader } from "./yaml-document.ts";
import { explainYamlError } from "./yaml-errors.ts";

/** Reads each document of some YAML or JSON text, without loss. Empty documents are left out. */
export function readYaml(text: string, file: string): Sourced[] {
  const lines = new LineCounter();
  const locate = (offset: number): Location => {
    const { line, col } = lines.linePos(offset);
    return { file, line, column: col };
  };
  // Every scalar is left as text, and given its type by the reader, which keeps how it was typed.
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false });
  const reader = new DocumentReader(text, locate);

  const documents: Sourced[] = [];
  for (const document of composer.compose(tokens(text, lines, locate))) {
    const [error] = document.errors;
    if (error) throw explainYamlError(error, text, locate);
    const sourced = reader.read(document.contents);
    if (sourced.value !== null) documents.push(sourced);
  }
  return documents;
}

/** The library's parser, stopped before deep nesting can cost it time or stack. */
function* tokens(
  text: string,
  lines: LineCounter,
  locate: (offset: number) => Location,
): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // Besides collections, the stack holds the document and the scalar being read.
    if (parser.stack.length > LIMITS.nestingDepth + 2) {
      throw new Problem({
        code: "LimitExceeded",
        at: locate(Math.max(0, parser.offset - 1)),
        message: `values are nested more than ${LIMITS.nestingDepth} deep`,
        remedy: "Flatten the structure.",
      });
    }
  }
  yield* parser.end();
}
