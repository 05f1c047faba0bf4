import { LineCounter, type YAMLError } from "yaml";
import { MAX_PROBLEMS_REPORTED } from "../limits.ts";
import { Problem, throwIfAny, type ProblemData } from "../problem.ts";
import type { Sourced } from "../values/source.ts";
import { withoutSecrets } from "./discretion.ts";
import { withPlainLines } from "./text.ts";
import { DocumentReader } from "./yaml-document.ts";
import { explainYamlError } from "./yaml-errors.ts";
import { boundedDocuments, headOf, type Locate } from "./yaml-limits.ts";
import { readOrdinaryYaml } from "./yaml-ordinary.ts";

export interface YamlFile {
  /** Those that have no problem and are not empty. */
  documents: Sourced[];
  problems: ProblemData[];
}

/** Reads each document of some YAML or JSON text, without loss. Empty documents are left out. */
export function readYaml(text: string, file: string): Sourced[] {
  const { documents, problems } = readYamlFile(text, file);
  throwIfAny(problems);
  return documents;
}

type NewReader = (text: string, locate: Locate) => DocumentReader;

/** Like `readYaml`, but returns the problems beside the documents that are sound. */
export function readYamlFile(savedText: string, file: string): YamlFile {
  const documents = readOrdinaryYaml(withPlainLines(savedText), file);
  return documents ? { documents, problems: [] } : readAnyYaml(savedText, file);
}

/** Like `readYamlFile`, by the library alone. */
export function readAnyYaml(
  savedText: string,
  file: string,
  newReader: NewReader = (text, locate) => new DocumentReader(text, locate),
): YamlFile {
  const text = withPlainLines(savedText);
  const { documents, problems } = readPlainLines(text, file, newReader);
  return { documents, problems: problems.map((problem) => withoutSecrets(problem, text)) };
}

function readPlainLines(text: string, file: string, newReader: NewReader): YamlFile {
  const locate = locatorOf(text, file);

  // Parsing takes about a second a megabyte, which a file that starts badly need not wait for.
  const head = headOf(text);
  if (head) {
    const end = locate(head.soundLength);
    const problems = readDocuments(head.text, locate, newReader, head.soundLength).problems.filter(
      ({ at }) => at && (at.line - end.line || at.column - end.column) < 0,
    );
    if (problems.length > 0) return { documents: [], problems };
  }
  return readDocuments(text, locate, newReader);
}

/** Finds lines only as far as it is asked. */
function locatorOf(text: string, file: string): Locate {
  const lines = new LineCounter();
  lines.addNewLine(0);
  let lineEnd = text.indexOf("\n");
  return (offset) => {
    for (; lineEnd >= 0 && lineEnd < offset; lineEnd = text.indexOf("\n", lineEnd + 1)) {
      lines.addNewLine(lineEnd + 1);
    }
    const { line, col } = lines.linePos(offset);
    return { file, line, column: col };
  };
}

/** Past `soundLength`, a syntax error may come from the text having been cut. */
function readDocuments(
  text: string,
  locate: Locate,
  newReader: NewReader,
  soundLength = Infinity,
): YamlFile {
  const reader = newReader(text, locate);
  const result: YamlFile = { documents: [], problems: [] };
  try {
    refuseControlCharacters(text, locate);
    for (const document of boundedDocuments(text, locate)) {
      const errors = document.errors.filter(({ pos }) => pos[0] < soundLength);
      const syntax = syntaxProblems(errors, text, locate);
      const read = syntax.isReadable ? reader.read(document.contents) : undefined;
      const problems = oneForEachLine([...syntax.problems, ...(read?.problems ?? [])]);
      result.problems.push(...problems);
      if (result.problems.length >= MAX_PROBLEMS_REPORTED) break;
      if (problems.length === 0 && read && read.sourced.value !== null) {
        result.documents.push(read.sourced);
      }
    }
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    result.problems.push(...error.all);
  }
  return result;
}

/** YAML and JSON forbid them, and they are the mark of a damaged or binary file. */
function refuseControlCharacters(text: string, locate: Locate): void {
  const offset = text.search(/[^\t\n\r -\uFFFF]/);
  if (offset < 0) return;
  const code = text.charCodeAt(offset).toString(16).padStart(4, "0");
  throw new Problem({
    code: "Syntax",
    at: locate(offset),
    message: `the control character U+${code.toUpperCase()} is not allowed in YAML`,
    remedy: `Save the file as UTF-8 text. If it is meant, write \\u${code} inside double quotes.`,
  });
}

/** Stops at an error that throws the parser off, since what it says after that is not true. */
function syntaxProblems(
  errors: YAMLError[],
  text: string,
  locate: Locate,
): { problems: ProblemData[]; isReadable: boolean } {
  const problems: ProblemData[] = [];
  let lastLine = 0;
  for (const error of errors.toSorted((a, b) => a.pos[0] - b.pos[0])) {
    const { line } = locate(error.pos[0]);
    if (line === lastLine) continue;
    lastLine = line;
    const { isConfined, ...problem } = explainYamlError(error, text, locate);
    problems.push({ code: "Syntax", ...problem });
    if (!isConfined || problems.length >= MAX_PROBLEMS_REPORTED) {
      return { problems, isReadable: false };
    }
  }
  return { problems, isReadable: true };
}

/** One slip often trips several checks. */
function oneForEachLine(problems: ProblemData[]): ProblemData[] {
  const byLine = new Map(problems.toReversed().map((problem) => [problem.at?.line ?? 0, problem]));
  return [...byLine].sort(([a], [b]) => a - b).map(([, problem]) => problem);
}
