// Conditions. Ansible takes any text for true but empty text, and renders a `{{ }}` in one first.
import type { Sourced } from "../../../apis/values/source.ts";
import { textOf } from "../../../apis/values/value.ts";
import { compileExpression, hasTemplateSyntax } from "../../../engine/template/index.ts";
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import type { Site } from "../importing.ts";
import { withoutBraces } from "./braces.ts";
import { bound, type Code, failing, tested } from "./code.ts";
import { guesserOf } from "./guesses.ts";
import type { Rewriter } from "./rewriter.ts";
import { ANY_TEXT, type Guess } from "./samples.ts";
import { Source } from "./source.ts";
import { orGap, rewriterOf } from "./translation.ts";

/** One clause of `when`, `until`, `changed_when`, `failed_when` or `that`. */
export function translateCondition(written: Sourced, site: Site): string | boolean {
  if (typeof written.value === "boolean") return written.value;
  const text = textOf(written.value)?.trim() ?? "";
  if (text === "") return true;
  if (/^(?:[Tt]rue|[Ff]alse|-?\d+)$/.test(text)) return !/^(?:[Ff]|0$)/.test(text);

  const at = written.at ?? site.at;
  const origin = { at, isFile: false };
  const translate = (): string => {
    const expression = hasTemplateSyntax(text) ? withoutBraces(text, { ...site, at }) : text;
    const source = Source.ofExpression(expression, origin);
    const translated = rewriterOf(source, { site, form: "condition", finish }).rewrite();
    compileExpression(translated, origin);
    return translated;
  };
  return orGap(site, at, translate, (reason) => failing(reason).text);
}

type Part = "yielded" | "tested";

/** Whether the condition yields this node's value, or only asks for its truth. */
function partOf(node: Expr, rewriter: Rewriter): Part | undefined {
  const parent = rewriter.parentOf(node);
  if (!parent) return "yielded";
  if (parent.typename === "Not") return "tested";
  if (parent.typename === "InlineIf")
    return parent.cond === node ? "tested" : partOf(parent, rewriter);
  return parent.typename === "And" || parent.typename === "Or"
    ? partOf(parent, rewriter)
    : undefined;
}

/** tend refuses a condition that yields text, or that asks for the truth of "no". */
const IS_REFUSED: Record<Part, (guess: Guess) => boolean> = {
  yielded: ({ kind }) => kind === "text" || kind === "unknown" || kind === "absent",
  tested: ({ sample = "" }) => sample === ANY_TEXT || /^(?:false|no|off)$/i.test(sample),
};

function finish(node: Expr, code: Code, rewriter: Rewriter): Code {
  const isWhole =
    node.typename === "InlineIf" ? node.else_ === null : !["And", "Or"].includes(node.typename);
  const part = isWhole ? partOf(node, rewriter) : undefined;
  const guesses = part ? guesserOf(rewriter.setting.site.importing).of(node) : [];
  return part && guesses.some(IS_REFUSED[part])
    ? tested(`${bound(code, "filtered")} is truthy`)
    : code;
}
