// What a module imports, as far as its syntax tells.
import type * as Syntax from "acorn";
import { ancestor } from "acorn-walk";
import { nameOf } from "./exports.ts";
import type { Parsed } from "./parse.ts";

type Declaration =
  Syntax.ImportDeclaration | Syntax.ExportAllDeclaration | Syntax.ExportNamedDeclaration;

export interface Import {
  specifier: string;
  /** The quoted text in the code. */
  node: Syntax.Node;
  /** Absent for a call of import() or require(). */
  declaration?: Declaration;
  /** Sure to be reached when the module loads. */
  isTopLevel: boolean;
  /** Inside `try`, where the author may expect it to be missing. */
  isOptional: boolean;
}

const MAY_NOT_RUN = /Function|If|Conditional|Logical|Switch/;

/** In the order of the code. */
export function importsOf({ tree }: Parsed): Import[] {
  const imports: Import[] = [];
  function note(
    node: Syntax.AnyNode | null | undefined,
    parents: Syntax.Node[],
    declaration?: Declaration,
  ): void {
    if (node?.type !== "Literal" || typeof node.value !== "string") return;
    imports.push({
      specifier: node.value,
      node,
      declaration,
      isTopLevel: !parents.some(({ type }) => MAY_NOT_RUN.test(type)),
      isOptional: parents.some(({ type }) => type === "TryStatement"),
    });
  }
  const noteDeclaration = (node: Declaration): void => note(node.source, [], node);
  ancestor(tree, {
    ImportDeclaration: noteDeclaration,
    ExportAllDeclaration: noteDeclaration,
    ExportNamedDeclaration: noteDeclaration,
    ImportExpression: (node, _, parents) => note(node.source, parents),
    CallExpression({ callee, arguments: [first] }, _, parents) {
      if (callee.type === "Identifier" && callee.name === "require") note(first, parents);
    },
  });
  return imports.sort((a, b) => a.node.start - b.node.start);
}

/** The exports without which Node refuses to load the importer. */
export function namesNeededBy({ declaration }: Import): string[] {
  if (!declaration || declaration.type === "ExportAllDeclaration") return [];
  return declaration.specifiers.flatMap((specifier) => {
    if (specifier.type === "ImportNamespaceSpecifier") return [];
    if (specifier.type === "ImportDefaultSpecifier") return "default";
    return nameOf(specifier.type === "ImportSpecifier" ? specifier.imported : specifier.local);
  });
}
