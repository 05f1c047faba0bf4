import type { Arguments, Expr, Statement } from "./tree.ts";

/** `isSure` is false for a part that may be passed over when the node around it runs. */
export type Part = readonly [node: Statement | Expr, isSure: boolean];

type Given = Statement | Expr | null | undefined;

function parts(sure: readonly Given[], unsure: readonly Given[] = []): Part[] {
  const marked = (nodes: readonly Given[], isSure: boolean): Part[] =>
    nodes.flatMap((node): Part[] => (node ? [[node, isSure]] : []));
  return [...marked(sure, true), ...marked(unsure, false)];
}

function inArguments({ positional, keywords, spread, spreadKeywords }: Arguments): Given[] {
  return [...positional, ...keywords.map(([, value]) => value), spread, spreadKeywords];
}

/** The statements and expressions directly inside a node. */
export function partsOf(node: Statement | Expr): Part[] {
  switch (node.typename) {
    case "Literal":
    case "Symbol":
      return [];
    case "NodeList":
      return parts(node.children);
    case "Output":
      return parts(node.children.filter((child) => child.typename !== "TemplateData"));
    case "If":
    case "InlineIf":
      return parts([node.cond], [node.body, node.else_]);
    case "For":
      return parts([node.items], [node.cond, node.body, node.else_]);
    case "Set":
      return parts([node.value]);
    case "SetBlock":
    case "FilterBlock":
      return parts([...node.filters.flatMap(({ args }) => inArguments(args)), node.body]);
    case "With":
      return parts([...node.bindings.map(([, value]) => value), node.body]);
    case "Macro":
      return parts([], [...node.macro.parameters.map((it) => it.fallback), node.macro.body]);
    case "CallBlock":
      return parts(
        [node.call],
        [...node.caller.parameters.map((it) => it.fallback), node.caller.body],
      );
    case "Block":
      return parts([], [node.body]);
    case "Extends":
    case "Include":
    case "Import":
    case "FromImport":
      return parts([node.template]);
    case "List":
    case "Tuple":
      return parts(node.items);
    case "Dict":
      return parts(node.entries.flat());
    case "Attribute":
    case "Not":
    case "Neg":
    case "Pos":
      return parts([node.target]);
    case "Subscript":
      return parts([node.target, node.key]);
    case "Slice":
      return parts([node.target, ...node.bounds]);
    case "Filter":
    case "Test":
      return parts([node.input, ...inArguments(node.applied.args)]);
    case "Call":
      return parts([node.callee, ...inArguments(node.args)]);
    case "And":
    case "Or":
      return parts([node.left], [node.right]);
    case "Compare":
      return parts([node.first, ...node.rest.map(([, operand]) => operand)]);
    case "Embedded":
      return parts([node.inner]);
    default:
      return parts([node.left, node.right]);
  }
}
