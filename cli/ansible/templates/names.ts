// The rules for variables, by their names and through `vars`.
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import { type Code, filtered, tight } from "./code.ts";
import { factBehind, factOf, snapshotOf, withoutPrefix } from "./facts.ts";
import { groupOf } from "./groups.ts";
import { nameAsRead } from "./reserved.ts";
import type { Rewriter } from "./rewriter.ts";
import { accessOf, literalText } from "./shapes.ts";
import { specialOf } from "./specials.ts";

/** Undefined for a variable that is the same in tend. */
export function variableOf(name: string, node: Expr, rewriter: Rewriter): Code | undefined {
  const { knowledge } = rewriter;
  if (nameAsRead(name) !== name) return tight(nameAsRead(name));
  const isOwn = knowledge.valuesOf(name).length > 0;
  const special =
    specialOf(name, node, rewriter) ?? (isOwn ? undefined : snapshotOf(name, knowledge));
  const fact = factBehind(name, node, rewriter);
  const parent = rewriter.parentOf(node);
  const isCalled = parent?.typename === "Call" && parent.callee === node;
  if (!special && fact === undefined && !isCalled) {
    knowledge.read(name, { isGuarded: rewriter.isGuarded(node) });
  }
  if (special || fact === undefined) return special;
  const gathered = factOf("facts", fact, node, rewriter);
  return knowledge.isDefined(name) ? filtered(`${name} | default(${gathered.text})`) : gathered;
}

/** For a variable whose name is `key`. Undefined if tend finds it under that name too. */
export function variableNamedBy(key: Expr, node: Expr, rewriter: Rewriter): Code | undefined {
  const name = literalText(key);
  if (name !== undefined && !name.includes("{{")) return variableOf(name, node, rewriter);
  const fact = withoutPrefix(key, rewriter);
  return fact && tight(`facts[${fact.text}]`);
}

export function namesRule(node: Expr, rewriter: Rewriter): Code | undefined {
  if (node.typename === "Symbol") {
    const name = node.value;
    return rewriter.binds(name) ? tight(nameAsRead(name)) : variableOf(name, node, rewriter);
  }
  const access = accessOf(node);
  if (!access) return undefined;
  const { target, name, key } = access;
  if (rewriter.isName(target, "vars")) {
    return key ? variableNamedBy(key, node, rewriter) : variableOf(name ?? "", node, rewriter);
  }
  if (rewriter.isName(target, "ansible_failed_task") && name === "name")
    return tight("failure.step");
  return rewriter.isName(target, "groups") ? groupOf(name, key, rewriter) : undefined;
}

/** A macro's parameter that has been renamed is renamed where it is given by name too. */
export function keywordsRule(node: Expr, rewriter: Rewriter): Code | undefined {
  if (node.typename !== "Call" || node.isGlobal || node.callee.typename !== "Symbol")
    return undefined;
  const { source } = rewriter;
  const edits = node.args.keywords.map(([name, value]) => {
    const sign = source.tokenBefore(source.outerSpanOf(value).from);
    return { ...source.tokenBefore(sign.from), text: nameAsRead(name) };
  });
  return rewriter.copy(node, edits);
}
