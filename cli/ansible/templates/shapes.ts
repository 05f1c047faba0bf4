// Recognises the shapes of expressions that several rules look for.
import { isLookup } from "../../../engine/template/compile/lookups.ts";
import { shortName } from "../../../engine/template/runtime/builtin.ts";
import type { Arguments, Body, Expr } from "../../../engine/template/syntax/tree.ts";
import type { Node } from "./source.ts";

export function literalText(node: Expr | undefined): string | undefined {
  return node?.typename === "Literal" && typeof node.value === "string" ? node.value : undefined;
}

export interface Access {
  target: Expr;
  /** If it is written out. */
  name: string | undefined;
  /** Of `target[key]`. */
  key?: Expr;
}

/** `target.name` or `target[key]`. */
export function accessOf(node: Node): Access | undefined {
  if (node.typename === "Attribute") return { target: node.target, name: node.name };
  if (node.typename !== "Subscript") return undefined;
  return { target: node.target, name: literalText(node.key), key: node.key };
}

/** The variable that a chain such as `a.b[0]` starts with. */
export function rootOf(node: Expr): string | undefined {
  const access = accessOf(node);
  if (access) return rootOf(access.target);
  return node.typename === "Symbol" ? node.value : undefined;
}

/** The name of a filter or a test, without its collection. */
export function appliedName(node: Node | undefined, kind: "Filter" | "Test"): string {
  return node?.typename === kind ? shortName(node.applied.name) : "";
}

export function keywordOf({ keywords }: Arguments, name: string): Expr | undefined {
  return keywords.find(([key]) => key === name)?.[1];
}

export interface Lookup {
  plugin: string;
  terms: Expr[];
  args: Arguments;
  wantsList: boolean;
}

export function lookupOf(node: Node): Lookup | undefined {
  if (node.typename !== "Call" || !isLookup(node)) return undefined;
  const { args, callee } = node;
  const [first, ...terms] = args.positional;
  const plugin = literalText(first);
  if (plugin === undefined) return undefined;
  const wantlist = keywordOf(args, "wantlist");
  const wantsList =
    rootOf(callee) !== "lookup" || (wantlist?.typename === "Literal" && Boolean(wantlist.value));
  return { plugin: shortName(plugin), terms, args, wantsList };
}

/** The one expression that a template prints, with at most a newline after it. */
export function soleExpressionOf({ children }: Body): Expr | undefined {
  const printed = children.map((child) =>
    child.typename === "Output" ? child.children[0] : undefined,
  );
  const [only, after] = printed;
  const endsThere =
    printed.length === 1 ||
    (printed.length === 2 && after?.typename === "TemplateData" && after.value === "\n");
  return endsThere && only?.typename !== "TemplateData" ? only : undefined;
}

export function wordsOf(list: string): ReadonlySet<string> {
  return new Set(list.trim().split(/\s+/));
}
