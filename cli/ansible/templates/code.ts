// Writes expressions in tend's Jinja.
import type { Expr } from "../../../engine/template/syntax/tree.ts";

/** What may follow without brackets: anything, a filter or an operator, `and` or `or`, or nothing. */
export type Binding = "tight" | "filtered" | "tested" | "loose";

export interface Code {
  text: string;
  binding: Binding;
}

export const tight = (text: string): Code => ({ text, binding: "tight" });
export const filtered = (text: string): Code => ({ text, binding: "filtered" });
export const tested = (text: string): Code => ({ text, binding: "tested" });
export const loose = (text: string): Code => ({ text, binding: "loose" });

const ORDER: Binding[] = ["tight", "filtered", "tested", "loose"];

/** With brackets, if it binds more loosely than is wanted. */
export function bound({ text, binding }: Code, wanted: Binding): string {
  return ORDER.indexOf(binding) > ORDER.indexOf(wanted) ? `(${text})` : text;
}

const TIGHT = ["Literal", "Symbol", "List", "Dict", "Attribute", "Subscript", "Slice"];

export function bindingOf(node: Expr): Binding {
  if (node.typename === "Call") return bindingOf(node.callee) === "tight" ? "tight" : "filtered";
  if (TIGHT.includes(node.typename)) return "tight";
  return node.typename === "Filter" ? "filtered" : "loose";
}

/** A parameter's `{{ }}` keeps backslashes, and anywhere else they are escapes. */
export type Backslashes = "kept" | "escapes" | "unknown";

/** These cannot be written between quotes, or mean something else where there are escapes. */
const UNWRITABLE: Record<Backslashes, RegExp> = {
  escapes: /(\r)/,
  kept: /(\r|\\(?=\\*(?:['"]|$)))/,
  unknown: /(\r|\\(?=[\\'"abfnrtvxuUN0-7\n]|$))/,
};

export function needsCare(text: string): boolean {
  return UNWRITABLE.unknown.test(text);
}

export function quote(text: string, backslashes: Backslashes = "unknown"): Code {
  const parts = text.split(UNWRITABLE[backslashes]).flatMap((part, index) => {
    if (index % 2 === 1) return [`'%c' % ${part.charCodeAt(0)}`];
    const body = backslashes === "escapes" ? part.replaceAll("\\", "\\\\") : part;
    const runs = body.match(/[^']+$|[^"]+|[^']+/g) ?? [];
    return runs.map((run) => (run.includes("'") ? `"${run}"` : `'${run}'`));
  });
  const [only = "''"] = parts;
  return parts.length > 1 || UNWRITABLE[backslashes].test(text)
    ? loose(parts.join(" ~ "))
    : tight(only);
}

/** `target.key`, or `target['key']` for one that is no name. */
export function entry(target: string, key: string): Code {
  return tight(/^[A-Za-z_]\w*$/.test(key) ? `${target}.${key}` : `${target}[${quote(key).text}]`);
}

/** Fails when it is worked out, whatever `default` says. */
export function failing(reason: string): Code {
  const plain = reason.replace(/['\\]/g, '"').replace(/\s+/g, " ");
  return filtered(`undef() | mandatory('${plain}')`);
}

/** A template that fails with this reason when it is rendered, whatever `default` says. */
export function failingTemplate(reason: string): string {
  return `{{ ${failing(reason).text} }}`;
}
