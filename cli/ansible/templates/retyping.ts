// Ansible prints what a template yields and reads that back, which may change its type. tend keeps
// the type, so it is told to do the same where that would show.
import type { Body, Expr } from "../../../engine/template/syntax/tree.ts";
import type { Use } from "../knowledge.ts";
import { SECRETS } from "../vault/secrets-name.ts";
import { bound, type Code, filtered } from "./code.ts";
import { guesserOf } from "./guesses.ts";
import type { Rewriter } from "./rewriter.ts";
import { ANY_TEXT, type Guess, looksLiteral } from "./samples.ts";
import { appliedName, soleExpressionOf } from "./shapes.ts";
import { hasTemplateSyntax } from "../../../engine/template/index.ts";
import { nodesIn } from "./source.ts";
import { kindOfFilter, TEXT_FILTERS } from "./yields.ts";

/** What is done with the value that a template yields. */
export interface Fate {
  uses: readonly Use[];
  /** Whether JSON that is put together as text is better left as text, as in a file's content. */
  keepsMaps?: boolean;
  /** Whether `yes`, `no`, `true` and `false` become booleans, as `set_fact` makes them. */
  takesWords?: boolean;
}

const WORD = /^(?:yes|no|true|false)$/i;

function filterFor(guesses: Guess[], { takesWords }: Fate): string {
  const mayBeWord = ({ sample = "" }: Guess): boolean => sample === ANY_TEXT || WORD.test(sample);
  if (!takesWords || !guesses.some(mayBeWord)) return "reread";
  const isWord = ({ kind, sample = "" }: Guess): boolean => kind === "boolean" || WORD.test(sample);
  return guesses.every(isWord) ? "bool" : "reread(words=true)";
}

function isMisread(guess: Guess, { uses, keepsMaps, takesWords }: Fate): boolean {
  if (takesWords && WORD.test(guess.sample ?? "")) return true;
  if (guess.sample === ANY_TEXT) {
    return uses.some((use) => use === "structure" || (takesWords && use === "truth"));
  }
  return looksLiteral(guess) && !(keepsMaps && guess.sample?.startsWith("{"));
}

/** For a template that prints one expression. */
export function retypedExpression(node: Expr, code: Code, rewriter: Rewriter, fate: Fate): Code {
  if (TEXT_FILTERS.has(appliedName(node, "Filter"))) return code;
  // It stands for a value that was written out in a vault, and has that value's type.
  if (rewriter.source.textOf(node).startsWith(`${SECRETS}.`)) return code;
  const guesses = guesserOf(rewriter.setting.site.importing).of(node);
  const isInspected = fate.uses.some((use) => use !== "print" && use !== "mode");
  const isPrinted = isInspected && !isPassedOn(node, rewriter);
  const then = (filter: string): Code => filtered(`${bound(code, "filtered")} | ${filter}`);

  if (isPrinted && kindOfFilter(appliedName(node, "Filter")) === "number") return then("string");
  const differs = (guess: Guess): boolean =>
    isMisread(guess, fate) || (isPrinted && (guess.kind === "number" || guess.kind === "none"));
  return guesses.some(differs) ? then(filterFor(guesses, fate)) : code;
}

/** Ansible does not print a lone name whose value was written as a number, or as nothing. */
function isPassedOn(node: Expr, { knowledge }: Rewriter): boolean {
  if (node.typename !== "Symbol") return false;
  return !knowledge
    .valuesOf(node.value)
    .some((it) => typeof it === "string" && hasTemplateSyntax(it));
}

/** For any other template. `translated` is all of its text. */
export function retypedText(
  translated: string,
  root: Body,
  rewriter: Rewriter,
  fate: Fate,
): string {
  if (soleExpressionOf(root) || !spellsLiterals(root)) return translated;
  const guesses = guesserOf(rewriter.setting.site.importing).printedBy(root);
  if (!guesses.some((guess) => guess.sample !== ANY_TEXT && isMisread(guess, fate)))
    return translated;
  const [body, ending] = translated.endsWith("\n")
    ? [translated.slice(0, -1), "\n"]
    : [translated, ""];
  return `{% set value | ${filterFor(guesses, fate)} %}${body}{% endset %}{{ value }}${ending}`;
}

/** A list that is printed whole, as in one branch of an `if`, stays a list in tend too. */
function spellsLiterals(root: Body): boolean {
  return nodesIn(root).some((node) => {
    const [child] = node.typename === "Output" ? node.children : [];
    return (
      child?.typename === "TemplateData" && /[[{]|\b(?:true|false|yes|no)\b/i.test(child.value)
    );
  });
}
