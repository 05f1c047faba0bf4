// The text that nft is given and gives back. A table's id is its family and name: `inet filter`.
import { Problem } from "../../apis/problem.ts";

/** nft's strings have no escapes, and may span lines. */
const TOKEN = /"[^"]*"|#[^\n]*|[{}"\0]|[A-Za-z_.][\w./-]*/g;
/** The lines that `replacing` puts before the rules. */
const PREAMBLE_LINES = 3;

/** One transaction. Declaring the table first lets it be deleted whether or not it exists. */
export function replacing(id: string, rules: string | null): string {
  const removal = `table ${id}\ndelete table ${id}\n`;
  return rules === null ? removal : `${removal}table ${id} {\n${rules}}\n`;
}

/** Gives the rules one spelling, and refuses any that could reach beyond their table. */
export function confined(text: string): string {
  const rules = `${text
    .replace(/^\uFEFF/, "")
    .replaceAll("\r\n", "\n")
    .trimEnd()}\n`;
  const refuse = (index: number, what: string, remedy: string): never => {
    const message = `line ${rules.slice(0, index).split("\n").length} of the rules ${what}`;
    throw new Problem({ code: "InvalidValue", message, remedy });
  };
  const open: number[] = [];
  for (const { 0: token, index } of rules.matchAll(TOKEN)) {
    if (token.includes("\0")) refuse(index, "holds a NUL character", "Remove it.");
    if (token === '"') refuse(index, "opens a quote that is never closed", "Close it.");
    if (token === "include") refuse(index, "includes a file", 'Use a template\'s "include".');
    if (token === "table" && open.length === 0) {
      refuse(index, "names a table", "Give only what goes between the table's braces.");
    }
    if (token === "{") open.push(index);
    if (token === "}" && open.pop() === undefined) {
      refuse(index, "closes the table", 'Remove the extra "}".');
    }
  }
  for (const index of open) refuse(index, 'has a "{" that is never closed', "Close it.");
  return rules;
}

/** What is between a listed table's braces, without the elements that come and go by themselves. */
export function rulesInListing(listing: string): string {
  const body = listing.slice(listing.indexOf("\n") + 1, listing.lastIndexOf("}"));
  return body.replace(/^\t(?:set|map) .*\{\n[^]*?^\t\}$/gm, (set) =>
    /^\t\t(?:flags .*\b(?:dynamic|timeout)\b|timeout )/m.test(set)
      ? set.replace(/^\t\telements = \{[^]*?\}\n(?=\t\}|\t\t[a-z])/m, "")
      : set,
  );
}

/** nft's complaint, with its places counted from the start of the rules. */
export function placedInRules(complaint: string): string {
  return complaint.replace(
    /^\/dev\/stdin:(\d+):[\d-]+: (?:Error: )?/gm,
    (_, line: string) => `line ${Math.max(1, Number(line) - PREAMBLE_LINES)}: `,
  );
}
