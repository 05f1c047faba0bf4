// What is settled about a call of `lookup` before it runs.
import { hasTemplateSyntax } from "../../../apis/values/value.ts";
import type { Origin } from "../contract.ts";
import { LOOKUP_FUNCTIONS, lookupsOf } from "../lookups/index.ts";
import { placed } from "../runtime/problems.ts";
import { DEFAULT_DIALECT } from "../syntax/dialect.ts";
import { Lexer } from "../syntax/lexer.ts";
import { locate, syntaxProblem } from "../syntax/place.ts";
import { TemplateParser } from "../syntax/template-parser.ts";
import { type Arguments, type Call, type Expr, positionOf } from "../syntax/tree.ts";

export function isLookup({ callee, isGlobal }: Call): boolean {
  return isGlobal && callee.typename === "Symbol" && LOOKUP_FUNCTIONS.includes(callee.value);
}

/** The arguments of any call. Those of a lookup are checked, and their templates are read. */
export function argumentsOf(call: Call, origin: Origin): Arguments {
  const { callee, args } = call;
  if (!isLookup(call)) return args;
  const [name] = args.positional;
  try {
    if (name?.typename === "Literal") lookupsOf().require(String(name.value));
  } catch (error) {
    throw placed(error, locate(origin, name ?? callee));
  }
  return { ...args, positional: args.positional.map((term) => withTemplates(term, origin)) };
}

/** Ansible renders a lookup's terms. tend does so for the text that the author wrote there. */
function withTemplates(node: Expr, origin: Origin): Expr {
  const visit = (child: Expr): Expr => withTemplates(child, origin);
  switch (node.typename) {
    case "List":
    case "Tuple":
      return { ...node, items: node.items.map(visit) };
    case "Dict":
      return { ...node, entries: node.entries.map(([key, value]) => [key, visit(value)]) };
    case "Add":
    case "Concat":
      return { ...node, left: visit(node.left), right: visit(node.right) };
    case "Literal":
      if (typeof node.value !== "string" || !hasTemplateSyntax(node.value)) return node;
      return {
        typename: "Embedded",
        inner: parseEmbedded(node.value, { at: locate(origin, node), isFile: false }),
        ...positionOf(node),
      };
    default:
      return node;
  }
}

function parseEmbedded(text: string, origin: Origin): Expr {
  const lexer = new Lexer(text, origin, DEFAULT_DIALECT).scanTemplate(0);
  const at = { lineno: 0, colno: 0 };
  const parts = new TemplateParser(lexer, origin).parse().children.map((child): Expr => {
    if (child.typename !== "Output") {
      throw syntaxProblem(origin.at, "a lookup's term holds a tag", "Work it out with {% set %}.");
    }
    const [part] = child.children;
    return part.typename === "TemplateData"
      ? { ...at, typename: "Literal", value: part.value }
      : part;
  });
  const [first = { ...at, typename: "Literal", value: "" }, ...others] = parts;
  return others.reduce<Expr>((left, right) => ({ ...at, typename: "Concat", left, right }), first);
}
