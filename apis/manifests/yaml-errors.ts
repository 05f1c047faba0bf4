import type { ErrorCode, YAMLError } from "yaml";
import type { Location } from "../problem.ts";
import type { Locate } from "./yaml-limits.ts";

export interface Cause {
  message: string;
  remedy: string;
}

export interface Explanation extends Cause {
  at: Location;
  /** Whether the lines after it still read as they were meant. */
  isConfined?: boolean;
}

export const QUOTE_THE_TEMPLATE = {
  message: "a value that starts with {{ or {% reads as a YAML map",
  remedy: 'Quote the whole value: "{{ ... }}".',
};

export const TYPOGRAPHIC_QUOTES = {
  message: "these are typographic quotes, which YAML reads as ordinary letters",
  remedy: "Replace them with straight quotes. To keep them, put straight quotes around the value.",
};

export const NO_BREAK_SPACE = {
  message: "this is a no-break space, which YAML reads as an ordinary letter",
  remedy: "Replace it with an ordinary space. To keep it, quote the value.",
};

/** The other spaces that come along with text pasted from a page. */
export const ODD_SPACES = "\\u2000-\\u200b\\u202f\\u3000";

export const ODD_SPACE = {
  message: "this is an unusual space, which YAML reads as an ordinary letter",
  remedy: "Replace it with an ordinary space. To keep it, quote the value.",
};

export const TYPOGRAPHIC_DASH = {
  message: "this is a typographic dash, which YAML reads as an ordinary letter",
  remedy: 'Start a list item with "- ", and a new object with "---". To keep it, quote the value.',
};

export const SLASH_COMMENT = {
  message: "neither JSON nor YAML has comments that start with a slash",
  remedy: 'Remove it, or start it with "#".',
};

/** How much of a faulty line is searched for a cause, on each side of the error. */
const REACH = 500;
const QUOTED_OR_COMMENT = /(?<=^|[\s[{,:])(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')|(?<=^|\s)#.*/g;
const UNCLOSED_QUOTE = /^Missing closing (["'])/;
const VALUE_START = String.raw`(?<=(?:^|: |- |[,[]) *)`;

/** Common slips, as they look in a faulty line once its quoted text is blanked out. */
const SLIPS: (Cause & { pattern: RegExp; isConfined?: boolean })[] = [
  {
    pattern: /^(?:<{7}|={7}|>{7})/,
    message: "this is the marker of an unresolved merge conflict",
    remedy: "Finish the merge, and remove the markers.",
  },
  { pattern: /^```/, message: "this is a Markdown code fence", remedy: "Remove both fences." },
  { pattern: /(?<=^ *|:|^ *-)\u00a0/, ...NO_BREAK_SPACE },
  { pattern: new RegExp(`(?<=^ *|:|^ *-)[${ODD_SPACES}]`), ...ODD_SPACE },
  { pattern: /(?<=^ *)[–—−](?=[\s-]|$)/, ...TYPOGRAPHIC_DASH },
  {
    pattern: /(?<=^[\s-]*[\w.-]+)：/,
    message: "this is a full-width colon, which YAML reads as an ordinary letter",
    remedy: 'Replace it with ": ".',
  },
  { pattern: /(?<=^\s*|,\s*)\/[/*] /, ...SLASH_COMMENT },
  { pattern: new RegExp(`${VALUE_START}[“”‘’„]`), ...TYPOGRAPHIC_QUOTES },
  { pattern: new RegExp(`${VALUE_START}\\{[{%]`), ...QUOTE_THE_TEMPLATE, isConfined: true },
  {
    pattern: /(?<=(?:: |- |[,[])\s*"_*"[^\s,:\]}]*)(?<=")[^\s,:\]}]|(?<=: +"_*" +)[^\s,:\]}]/,
    message: "text follows the closing quote",
    remedy: "Put the whole value in one pair of quotes, of a kind that it does not hold.",
  },
  {
    pattern: /(?<=(?:: |- )[[{].*)\{[{%]/,
    message: "inside [ ] or { }, the braces of a template end the value",
    remedy: "Quote the whole value.",
  },
  {
    pattern: /(?<=(?::|^ *-) +)(?:[@`%]|\*(?![\w-])|- |[|>](?![-+\d]*\s*$))/,
    message: "a value cannot start with this character unless it is quoted",
    remedy: "Quote the whole value.",
  },
  {
    pattern: /(?<=^[\s-]*[\w.-]+):(?![/:])[^\s:]+\s*$/,
    message: "the colon after this key has no space after it",
    remedy: 'Write "key: value".',
  },
];

const MISALIGNED = {
  message: "this line is not indented like the ones that it belongs with",
  remedy: "Start the keys of a map, and the dashes of a list, in the same column.",
};

const NOT_AN_ENTRY = {
  message: 'expected "key: value" on this line',
  remedy: "Add the colon or, if the line continues a value, indent it further.",
};

const MISSING_COMMA = {
  message: "expected a comma between the items in brackets",
  remedy: 'Add the comma near here, or quote a value that holds ": ".',
};

const TAB = { message: "a tab is used as indentation", remedy: "Indent with spaces." };

const CAUSES: Partial<Record<ErrorCode, Cause>> = {
  BAD_INDENT: MISALIGNED,
  MULTILINE_IMPLICIT_KEY: NOT_AN_ENTRY,
};

/** Turns the parser's complaint into one that names the likely cause. */
export function explainYamlError(error: YAMLError, text: string, locate: Locate): Explanation {
  const offset = offsetOf(error, text);
  const at = locate(offset);
  const start = offset - Math.min(at.column - 1, REACH);
  const line = lineFrom(text, start, offset + REACH);

  if (error.code === "TAB_AS_INDENT") return { at, ...TAB };
  if (error.code === "BAD_DQ_ESCAPE") {
    const message = `${text.slice(offset, offset + 2)} has no meaning inside double quotes`;
    return { at, message, remedy: "Double the backslash, or use single quotes.", isConfined: true };
  }
  const [, quote] = UNCLOSED_QUOTE.exec(error.message) ?? [];
  if (quote) {
    const opening = openingQuote(text, quote, offset);
    const curly = lineFrom(text, opening, opening + REACH).search(/[“”‘’][\s,\]}]*$/);
    if (curly >= 0) return { at: locate(opening + curly), ...TYPOGRAPHIC_QUOTES };
    return {
      at: locate(opening),
      message: "this quote is not closed",
      remedy: `Add the closing ${quote}. If the text goes on, indent its lines further than its key.`,
    };
  }

  const bare = line.replace(QUOTED_OR_COMMENT, blankedOut);
  for (const { pattern, ...slip } of SLIPS) {
    const index = bare.search(pattern);
    if (index >= 0) return { ...slip, at: locate(start + index) };
  }
  return { at, ...causeOf(error, line) };
}

/** The parser counts the blank lines and comments above a faulty line as its start. */
function offsetOf({ code, message, pos: [offset] }: YAMLError, text: string): number {
  const isAtLineStart = offset === 0 || text[offset - 1] === "\n";
  if (!isAtLineStart || code === "TAB_AS_INDENT" || UNCLOSED_QUOTE.test(message)) return offset;
  const lineWithContent = /^(?=[ \t]*[^\s#])/gm;
  lineWithContent.lastIndex = offset;
  return lineWithContent.exec(text)?.index ?? offset;
}

function lineFrom(text: string, start: number, limit: number): string {
  return text.slice(start, limit).split(/\r?\n/, 1).join();
}

function blankedOut(part: string): string {
  return part.startsWith("#") ? "" : `"${"_".repeat(part.length - 2)}"`;
}

/** The parser reports where it gave up, which may be the end of the file. */
function openingQuote(text: string, quote: string, end: number): number {
  let offset = text.lastIndexOf(quote, end - 1);
  while (offset > 0 && !/[\s[{,:]/.test(text.charAt(offset - 1))) {
    offset = text.lastIndexOf(quote, offset - 1);
  }
  return offset < 0 ? end : offset;
}

function causeOf({ code, message }: YAMLError, line: string): Cause {
  const [, bracket] = /^Flow .* end with a ([\]}])/.exec(message) ?? [];
  if (bracket) {
    return {
      message: `a bracket that opens before here has no closing ${bracket}`,
      remedy: `Add the ${bracket}. If its items go on, indent them further than their key.`,
    };
  }
  if (/^ *\t/.test(line) && code === "BAD_INDENT") return TAB;
  // In brackets, an entry without its comma reads as a key that spans two lines.
  const isInBrackets = message.includes("flow") || /^\s*"/.test(line);
  if (code === "MISSING_CHAR" && message.startsWith("Missing ,")) return MISSING_COMMA;
  if (isInBrackets && (code === "BLOCK_IN_FLOW" || code === "MULTILINE_IMPLICIT_KEY")) {
    return MISSING_COMMA;
  }
  if (message.startsWith("Nested mappings")) {
    return /:\s.*:(\s|$)/.test(line)
      ? { message: 'this value holds ": ", which starts a map', remedy: "Quote the whole value." }
      : {
          message: "this key has a value, and the next line is indented as if it had none",
          remedy: "Indent the next line less, or remove this value.",
        };
  }
  if (message.startsWith("A block sequence may not")) return MISALIGNED;
  if (message.startsWith("Implicit map keys need")) return NOT_AN_ENTRY;
  return (
    CAUSES[code] ?? {
      message: `invalid YAML: ${message.charAt(0).toLowerCase()}${message.slice(1, 200)}`,
      remedy: 'Quote a value that starts with a bracket, and put "---" between objects.',
    }
  );
}
