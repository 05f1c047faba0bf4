// Tells Knowledge what a template does with each variable and entry that it names.
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import { ANY_FIELD, type Use } from "../knowledge.ts";
import type { Rewriter } from "./rewriter.ts";
import { accessOf, appliedName, wordsOf } from "./shapes.ts";
import { isExpression, type Node, nodesIn } from "./source.ts";

const PASSING_ON = wordsOf("default d mandatory");
/** A number and its text are the same to these. */
const INDIFFERENT = wordsOf(`int float string lower upper trim quote replace regex_replace bool
  defined undefined version version_compare from_json from_yaml`);
const FOR_STRUCTURES = wordsOf(`list map select reject selectattr rejectattr flatten unique union
  intersect difference sort dictsort zip product combine dict2items items2dict subelements join
  json_query first last mapping`);
const METHODS_OF_MAPS = wordsOf("items keys values get");

export function noteUses(rewriter: Rewriter): void {
  for (const node of nodesIn(rewriter.source.root).filter(isExpression)) {
    const name = node.typename === "Symbol" ? node.value : accessOf(node)?.name;
    if (name !== undefined) {
      rewriter.knowledge.use(name, useOf(node, rewriter));
      noteField(name, node, rewriter);
    }
    if (node.typename === "Compare" && asksForMissingProgram(node)) {
      const result = nodesIn(node).find((it) => it.typename === "Symbol");
      rewriter.knowledge.use(result?.value ?? "", "status");
    }
  }
}

/** Whoever takes a map whole, or the results of its loop, may read any field. */
function noteField(name: string, node: Expr, rewriter: Rewriter): void {
  const parent = rewriter.parentOf(node);
  if (parent?.typename === "Test") return;
  const access = parent && accessOf(parent);
  const field = access?.target === node && access.name !== "results" ? access.name : undefined;
  rewriter.knowledge.readField(name, field ?? ANY_FIELD);
}

/** Its `rc` is 2 in Ansible, and 127 in tend. */
function asksForMissingProgram(comparison: Expr): boolean {
  const parts = nodesIn(comparison);
  const isStatus = (it: Node): boolean =>
    it.typename === "Literal" && (it.value === 2n || it.value === 127n);
  return parts.some((it) => accessOf(it)?.name === "rc") && parts.some(isStatus);
}

export function useOf(node: Expr, rewriter: Rewriter): Use {
  const parent = rewriter.parentOf(node);
  switch (parent?.typename) {
    case "Output":
    case "Concat":
      return "print";
    case "Filter":
    case "Test": {
      const name = appliedName(parent, parent.typename);
      if (PASSING_ON.has(name)) return useOf(parent, rewriter);
      if (parent.input !== node) return "type";
      if (INDIFFERENT.has(name)) return "print";
      if (name === "ternary") return "truth";
      return FOR_STRUCTURES.has(name) ? "structure" : "type";
    }
    case "Attribute": {
      const around = rewriter.parentOf(parent);
      const isCalled = around?.typename === "Call" && around.callee === parent;
      return isCalled && !METHODS_OF_MAPS.has(parent.name) ? "type" : "structure";
    }
    case "Subscript":
      return parent.target === node ? "structure" : "print";
    case "InlineIf":
      return parent.cond === node ? "truth" : useOf(parent, rewriter);
    case "For":
      return parent.items === node ? "structure" : "truth";
    case undefined:
    case "If":
    case "Not":
    case "And":
    case "Or":
      return "truth";
    default:
      return "type";
  }
}
