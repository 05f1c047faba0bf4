// The ways in which a secret may turn up in other text.
import { isUtf8 } from "node:buffer";

/** Anything shorter is in most texts by chance, so hiding it would only point at it. */
export const SHORTEST_SECRET = 4;

/** A few base64 digits are in any long run of them by chance. */
const SHORTEST_BASE64 = 7;
const MOST_PARTS = 1000;
const LARGEST_ENCODED = 1024 * 1024;
const COMMONPLACE = /^(?:true|false|null|none|-+(?:BEGIN|END) [\w ]+-+|[^\p{L}\p{N}]*)$/iu;
const BASE64 = /^[\w+/-]+={0,2}$/;
const ESCAPED_APOSTROPHES = ["'\\''", "'\"'\"'", "''", "\\'"];

/** What a template may take out of a text: its lines, and the values in it if it is JSON. */
export function partsOf(text: string): string[] {
  const lines = text.split("\n", MOST_PARTS).map((line) => line.trim());
  const parts = [...lines, ...leavesOf(jsonIn(text)).slice(0, MOST_PARTS)];
  return parts.filter((part) => part.length >= SHORTEST_SECRET && !COMMONPLACE.test(part));
}

/** The text itself, and what the usual encodings make of it. */
export function formsOf(text: string): string[] {
  if (text.length > LARGEST_ENCODED) return [text];
  const bytes = Buffer.from(text);
  const forms = [text, ...base64Of(bytes), ...hexOf(bytes), ...escapesOf(text), ...urlsOf(bytes)];
  return [...new Set(forms)];
}

/** The forms of a text that is shorter than `SHORTEST_SECRET`. */
export function wordsOf(text: string): string[] {
  const bytes = Buffer.from(text);
  return [...new Set([text, bytes.toString("base64"), ...escapesOf(text), ...urlsOf(bytes)])];
}

/** What a text stands for if it is base64: other text, or bytes that may be shown in hex. */
export function decodingsOf(text: string): string[] {
  const digits = text.replace(/\r?\n/g, "");
  if (digits.length < SHORTEST_BASE64 || !BASE64.test(digits)) return [];
  const bytes = Buffer.from(digits, "base64");
  return [digits, isUtf8(bytes) ? bytes.toString().trim() : bytes.toString("hex")];
}

/** Inside a longer text it may start at any of a group's three bytes, each with other digits. */
function base64Of(bytes: Buffer): string[] {
  const inside = [0, 1, 2].map((offset) => {
    const digits = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
    return digits.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
  });
  return [bytes.toString("base64"), ...inside]
    .filter((digits) => digits.length >= SHORTEST_BASE64)
    .flatMap((digits) => [digits, digits.replaceAll("+", "-").replaceAll("/", "_")]);
}

function hexOf(bytes: Buffer): string[] {
  const hex = bytes.toString("hex");
  return [hex, hex.toUpperCase()];
}

/** Inside the quotes of JSON, a shell, YAML or Python. */
function escapesOf(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1);
  const ascii = json.replace(/[^ -~]/g, (it) => `\\u${hexDigits(it, 4)}`);
  const quoted = ESCAPED_APOSTROPHES.map((escape) => text.replaceAll("'", escape));
  return [json, ascii, text.replaceAll("\\", "\\\\").replaceAll("'", "\\'"), ...quoted];
}

/** As Python's `quote` and `quote_plus` and JavaScript's `encodeURIComponent` write it. */
function urlsOf(bytes: Buffer): string[] {
  const escaped = (unsafe: RegExp): string =>
    bytes.toString("latin1").replace(unsafe, (it) => `%${hexDigits(it, 2).toUpperCase()}`);
  const strict = escaped(/[^\w.~-]/g);
  return [strict, strict.replaceAll("%20", "+"), escaped(/[^\w.~/-]/g), escaped(/[^\w.~!'()*-]/g)];
}

function hexDigits(character: string, width: number): string {
  return character.charCodeAt(0).toString(16).padStart(width, "0");
}

function jsonIn(text: string): unknown {
  try {
    return /^["[{]/.test(text) && text.length <= LARGEST_ENCODED ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function leavesOf(json: unknown): string[] {
  const leaves: string[] = [];
  // A queue, because JSON may be nested deeper than the stack.
  const queue = [json];
  for (const part of queue) {
    if (typeof part === "string" || typeof part === "number") leaves.push(String(part).trim());
    else for (const inner of Object.values(part ?? {})) queue.push(inner);
  }
  return leaves;
}
