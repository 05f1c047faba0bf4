// What can be learned about a module from its syntax alone.
import type { AnyNode, Identifier, Literal, Node } from "acorn";
import { ancestor, full } from "acorn-walk";
import type { Parsed } from "./parse.ts";

export interface Import {
  specifier: string;
  /** The quoted text in the code. */
  node: Node;
  /** A declaration, which Node resolves before it runs anything. */
  isStatic: boolean;
  hasAttributes: boolean;
  /** Sure to be reached when the module loads. */
  isTopLevel: boolean;
  /** Inside `try`, where the author may expect it to be missing. */
  isOptional: boolean;
}

const MAY_NOT_RUN = /Function|If|Conditional|Logical|Switch/;

export function importsOf({ tree }: Parsed): Import[] {
  const imports: Import[] = [];
  function note(node: AnyNode | null | undefined, parents: Node[], attributes?: unknown[]): void {
    if (node?.type !== "Literal" || typeof node.value !== "string") return;
    imports.push({
      specifier: node.value,
      node,
      isStatic: attributes !== undefined,
      hasAttributes: Boolean(attributes?.length),
      isTopLevel: !parents.some(({ type }) => MAY_NOT_RUN.test(type)),
      isOptional: parents.some(({ type }) => type === "TryStatement"),
    });
  }
  ancestor(tree, {
    ImportDeclaration: (node, _, parents) => note(node.source, parents, node.attributes),
    ExportAllDeclaration: (node, _, parents) => note(node.source, parents, node.attributes),
    ExportNamedDeclaration: (node, _, parents) => note(node.source, parents, node.attributes),
    ImportExpression: (node, _, parents) => note(node.source, parents),
    CallExpression({ callee, arguments: [first] }, _, parents) {
      if (callee.type === "Identifier" && callee.name === "require") note(first, parents);
    },
  });
  return imports.sort((a, b) => a.node.start - b.node.start);
}

function isDefault(name: Identifier | Literal | null | undefined): boolean {
  return (name?.type === "Identifier" ? name.name : name?.value) === "default";
}

/** CommonJS can export in too many ways to be sure, so any mention of its exports will do. */
export function mayExportDefault({ tree, format }: Parsed): boolean {
  if (format === "commonjs") {
    const names = new Set<string>();
    full(tree, (node) => {
      if (node.type === "Identifier") names.add(node.name);
    });
    return names.has("module") || names.has("exports");
  }
  return tree.body.some(
    (node) =>
      node.type === "ExportDefaultDeclaration" ||
      (node.type === "ExportAllDeclaration" && isDefault(node.exported)) ||
      (node.type === "ExportNamedDeclaration" &&
        node.specifiers.some(({ exported }) => isDefault(exported))),
  );
}
