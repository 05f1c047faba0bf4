// A problem in the manifest of a Secret must not show its values. The manifest may not even parse,
// so this goes by the text, and errs on the side of saying less.
import type { ProblemData } from "../problem.ts";

type Stretch = [firstLine: number, lastLine: number];

/** Also with the commoner slips in the word, and with its colon or space missing. */
const SECRET_KIND = /\bkind\W{0,8}s(?:e[ck]|ce|cr|erc)[a-z]{1,5}\b/i;
/** A `---` in the wrong place, or a forgotten kind, leaves values in a document that has none. */
const ANY_KIND = /\bkind\W/;
const VALUES = /\b(?:values|sealed)["']?\s*:/;

/** YAML's own complaints that repeat a part of the text. */
const QUOTING = /^invalid YAML|YAML tag|its tag|anchor|inside double quotes|is given twice/;

export function mayBeInSecret(text: string, line: number): boolean {
  if (known?.text !== text) known = { text, stretches: stretchesIn(text) };
  return known.stretches.some(([first, last]) => line >= first && line <= last);
}

/** A file with one problem often has many. */
let known: { text: string; stretches: Stretch[] } | undefined;

function stretchesIn(text: string): Stretch[] {
  const hasSecret = SECRET_KIND.test(text);
  if (!hasSecret && !VALUES.test(text)) return [];
  const isSuspect = (document: string): boolean => {
    if (ANY_KIND.test(document)) return SECRET_KIND.test(document);
    return hasSecret || (VALUES.test(document) && /\b(?:apiVersion|spec)\b/.test(document));
  };
  let next = 1;
  return text.split(/\n(?=---)/).flatMap((document): Stretch[] => {
    const first = next;
    next += document.split("\n").length;
    return isSuspect(document) ? [[first, next - 1]] : [];
  });
}

/** A password that starts with `*` or `!` reads as an alias or a tag, which would be quoted. */
export function withoutSecrets(problem: ProblemData, text: string): ProblemData {
  const { at, message } = problem;
  if (!at || !QUOTING.test(message) || !mayBeInSecret(text, at.line)) return problem;
  if (message.includes("is given twice")) return { ...problem, message: "this key is given twice" };
  return {
    ...problem,
    message: "this is not valid YAML, and is not shown since it may be part of a secret",
    remedy: "Put the whole value in single quotes.",
  };
}
