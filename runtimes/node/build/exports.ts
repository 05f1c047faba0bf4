// What a module exports, as far as its syntax tells.
import type { Identifier, Literal, ModuleDeclaration, Node, Statement } from "acorn";
import { full } from "acorn-walk";
import type { Parsed } from "./parse.ts";

export function nameOf(node: Identifier | Literal): string {
  return node.type === "Identifier" ? node.name : String(node.value);
}

function identifiersIn(root: Node): string[] {
  const names: string[] = [];
  full(root, (node) => {
    if (node.type === "Identifier") names.push(node.name);
  });
  return names;
}

/** "*" stands for all that another module exports. */
function namesExportedBy(node: Statement | ModuleDeclaration): string[] {
  if (node.type === "ExportDefaultDeclaration") return ["default"];
  if (node.type === "ExportAllDeclaration") return [node.exported ? nameOf(node.exported) : "*"];
  if (node.type !== "ExportNamedDeclaration") return [];
  const { declaration, specifiers } = node;
  if (!declaration) return specifiers.map(({ exported }) => nameOf(exported));
  if (declaration.type !== "VariableDeclaration") return [declaration.id.name];
  return declaration.declarations.flatMap(({ id }) => identifiersIn(id));
}

/** False only where that is certain. CommonJS can export in too many ways to be. */
export function mayExport({ tree, format }: Parsed, name: string): boolean {
  if (format === "commonjs") {
    return identifiersIn(tree).some((each) => each === "module" || each === "exports");
  }
  const names = tree.body.flatMap(namesExportedBy);
  return names.includes(name) || (name !== "default" && names.includes("*"));
}
