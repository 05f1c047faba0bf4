import { parse, type Program } from "acorn";
import { transform } from "sucrase";
import { Mistake } from "./mistake.ts";
import { isTypeScript } from "./resolve.ts";

export type Format = "module" | "commonjs";

export interface Parsed {
  /** JavaScript, with every line where it was in the source. */
  code: string;
  format: Format;
  tree: Program;
}

interface ParserError extends Error {
  pos: number;
  loc: { line: number; column: number };
}

function isParserError(error: unknown): error is ParserError {
  return error instanceof Error && "loc" in error;
}

function syntaxMistake(file: string, error: ParserError, column: number): Mistake {
  const what = error.message.replace(/ \(\d+:\d+\)$/, "");
  return new Mistake({ file, line: error.loc.line, column }, what, "Correct the syntax there.");
}

function withoutTypes(file: string, text: string): string {
  try {
    return transform(text, {
      transforms: file.endsWith(".cts") ? ["typescript", "imports"] : ["typescript"],
      disableESTransforms: true,
      preserveDynamicImport: true,
    }).code;
  } catch (error) {
    throw isParserError(error) ? syntaxMistake(file, error, error.loc.column) : error;
  }
}

/** The formats that a file may be in, in the order in which Node tries them. */
function formatsOf(file: string, packageType: string | undefined): Format[] {
  if (/\.m[jt]s$/.test(file)) return ["module"];
  if (/\.c[jt]s$/.test(file)) return ["commonjs"];
  if (packageType === "module") return ["module"];
  return packageType === "commonjs" && !isTypeScript(file) ? ["commonjs"] : ["commonjs", "module"];
}

export function parseModule(file: string, text: string, packageType: string | undefined): Parsed {
  const code = isTypeScript(file) ? withoutTypes(file, text) : text;
  const errors: ParserError[] = [];
  for (const format of formatsOf(file, packageType)) {
    try {
      const tree = parse(code, { ecmaVersion: "latest", sourceType: format, locations: true });
      return { code, format, tree };
    } catch (error) {
      if (!isParserError(error)) throw error;
      errors.push(error);
    }
  }
  // The format that got furthest is the one that the author meant.
  const error = errors.reduce((best, next) => (next.pos > best.pos ? next : best));
  if (!error.message.includes("sourceType")) throw syntaxMistake(file, error, error.loc.column + 1);
  throw new Mistake(
    { file, line: error.loc.line, column: error.loc.column + 1 },
    "this file is CommonJS, which has no import or export",
    'Name it .mjs, or set "type": "module" in package.json.',
  );
}
