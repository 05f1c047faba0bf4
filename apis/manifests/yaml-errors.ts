import type { YAMLError } from "yaml";
import { Problem, type Location } from "../problem.ts";

export const QUOTE_THE_TEMPLATE = {
  message: "a value that starts with {{ reads as a YAML map",
  remedy: 'Quote the whole value: "{{ ... }}".',
};

export const TYPOGRAPHIC_QUOTES = {
  message: "these are typographic quotes, which YAML reads as ordinary letters",
  remedy: "Replace them with straight quotes. To keep them, put straight quotes around the value.",
};

/** Turns the parser's complaint into one that names the likely cause. */
export function explainYamlError(
  error: YAMLError,
  text: string,
  locate: (offset: number) => Location,
): Problem {
  const at = locate(error.pos[0]);
  const [line = ""] = text.slice(error.pos[0] - at.column + 1).split("\n", 1);
  return new Problem({ code: "Syntax", at, cause: error, ...causeOf(error, line, at) });
}

interface Cause {
  message: string;
  remedy: string;
  at?: Location;
}

function causeOf(error: YAMLError, line: string, at: Location): Cause {
  if (error.code === "TAB_AS_INDENT" || /^ *\t/.test(line)) {
    return { message: "a tab is used as indentation", remedy: "Indent with spaces." };
  }
  if (/^ *\u00a0/.test(line)) {
    return { message: "a no-break space is used as indentation", remedy: "Indent with spaces." };
  }

  const braces = line.search(/(?<=(?:: |- |, |\[) *)\{[{%]/);
  if (braces >= 0 && !/["']/.test(line.slice(0, braces))) {
    return { ...QUOTE_THE_TEMPLATE, at: { ...at, column: braces + 1 } };
  }
  const quote = line.search(/(?<=[\s[{])[“‘„]/);
  if (quote >= 0) return { ...TYPOGRAPHIC_QUOTES, at: { ...at, column: quote + 1 } };

  const message = error.message.charAt(0).toLowerCase() + error.message.slice(1);
  return { message: `invalid YAML: ${message}`, remedy: remedyFor(error, line) };
}

function remedyFor(error: YAMLError, line: string): string {
  if (error.code === "BAD_DQ_ESCAPE") return "Double the backslash, or use single quotes.";
  if (error.code === "BLOCK_AS_IMPLICIT_KEY") {
    return 'Quote a value that holds ": ", and check that the next line is not indented too far.';
  }
  if (line.includes("{{")) return 'Inside [ ] or { }, quote a value that holds "{{".';
  return "Check the indentation, and that each quote and bracket is closed.";
}
