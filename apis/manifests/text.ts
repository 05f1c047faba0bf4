import { Problem } from "../problem.ts";

/** Decodes a file as editors save it: UTF-8 or UTF-16, with or without a byte-order mark. */
export function decodeText(bytes: Uint8Array, file: string): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    const lines = new TextDecoder(encoding).decode(bytes).split("\uFFFD", 1).join().split("\n");
    throw new Problem({
      code: "Syntax",
      at: { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 },
      message: `this file is not valid ${encoding.toUpperCase()} text`,
      remedy: "Save it as UTF-8.",
      cause,
    });
  }
}

/**
 * Mends what the YAML parser misreads: lone carriage returns, line ends that were converted twice,
 * and the marks of joined files.
 */
export function withPlainLines(text: string): string {
  const mend = (ends: string): string => (ends.endsWith("\n") ? "\r\n" : "\n".repeat(ends.length));
  return text.replace(/\r(?!\n)\r*\n?/g, mend).replace(/(^|\n)\uFEFF+/g, "$1");
}

/** YAML's rule: a mark, or else the zero byte beside a first character that is ASCII. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return "utf-8";
}
