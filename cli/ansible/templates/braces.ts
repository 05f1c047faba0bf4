// A condition with `{{ }}` in it, whose rendering Ansible reads as an expression. tend never takes a
// value for code, so each `{{ }}` becomes the operand that it would have spelled.
import { textsIn } from "../../../apis/values/value.ts";
import { hasTemplateSyntax } from "../../../engine/template/index.ts";
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import type { Site } from "../importing.ts";
import { Gap } from "../report.ts";
import { bound, type Code, filtered } from "./code.ts";
import { Joiner } from "./expressions.ts";
import { guesserOf } from "./guesses.ts";
import { nodesIn, Source } from "./source.ts";

const HOLE = /\0(\d+)\0/;
/** Quoted text, or a run of what names and holes are made of. */
const WORD = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\.?[\w\0]+/gs;

/** Both the text and what comes of it are in Ansible's Jinja. */
export function withoutBraces(text: string, site: Site): string {
  const source = Source.ofTemplate(text, { at: site.at, isFile: false });
  const joiner = new Joiner(source, "escapes");
  const holes: Expr[] = [];
  const pieces = source.root.children.map((child) => {
    if (child.typename !== "Output") return undefined;
    const [part] = child.children;
    return part.typename === "TemplateData" ? part.value : `\0${holes.push(part) - 1}\0`;
  });
  if (pieces.includes(undefined))
    return `${bound(joiner.whole(), "filtered")} | string | from_yaml`;

  const holeAt = (index: string | undefined): Expr => {
    const hole = holes[Number(index)];
    if (!hole) throw new Gap("a condition holds a NUL character");
    return hole;
  };
  const joined = (word: string, mark: string): string => {
    const parts = word.split(HOLE).flatMap((part, index) => {
      if (index % 2 === 1) return [bound(joiner.expression(holeAt(part)), "filtered")];
      return part === "" ? [] : [mark + part + mark];
    });
    return parts.length > 1 ? parts.join(" ~ ") : `${parts.join("")} | string`;
  };
  const outline = pieces.join("");
  return outline.replace(WORD, (word, offset: number) => {
    const [whole, index] = HOLE.exec(word) ?? [];
    if (whole === undefined) return word;
    if (/^['"]/.test(word)) return `(${joined(word.slice(1, -1), word.charAt(0))})`;
    if (word.startsWith(".")) return `[${joined(word.slice(1), "'")}]`;
    const isName = /^(?:[.[]|\s+is\s+(?:not\s+)?(?:un)?defined\b)/.test(
      outline.slice(offset + word.length),
    );
    if (whole !== word || isName) return `vars[${joined(word, "'")}]`;
    const code = operand(holeAt(index), joiner, site);
    return word === outline ? code.text : bound(code, "tight");
  });
}

function operand(hole: Expr, joiner: Joiner, site: Site): Code {
  const code = joiner.expression(hole);
  const asValue = filtered(`${bound(code, "filtered")} | from_yaml`);
  const guesses = guesserOf(site.importing).of(hole);
  if (!guesses.some(({ kind }) => kind === "text" || kind === "unknown")) {
    const mayBeDigits = guesses.some(({ kind }) => kind === "number") && isWorkedOut(hole, site);
    return mayBeDigits ? asValue : code;
  }
  const message = `Ansible takes the text of {{ ${code.text} }} for a part of the condition; it is now read as a value, never as code`;
  site.importing.report.note("difference", site.at, message);
  return asValue;
}

/** Whether it reads a variable that a template defines, whose numbers Ansible keeps as text. */
function isWorkedOut(hole: Expr, { importing }: Site): boolean {
  return nodesIn(hole).some(
    (node) =>
      node.typename === "Symbol" &&
      textsIn(importing.knowledge.valuesOf(node.value)).some((it) => hasTemplateSyntax(it)),
  );
}
