// Reads the text of a user's module. Nothing here runs it.
import { isBuiltin } from "node:module";
import type { ImportDeclaration, Node, ObjectExpression, Program } from "acorn";
import { messageOf, Problem, type Location } from "../../../apis/problem.ts";
import type { ModuleSource } from "../module.ts";
import { acorn } from "./acorn.cjs";

export const API = "tend/module";
export const DEFINERS = ["defineResource", "defineAction", "defineQuery"] as const;
export type Definer = (typeof DEFINERS)[number];

export interface Import {
  local: string;
  from: string;
  /** Undefined for all of it. */
  name: string | undefined;
  at: Location;
}

export interface Outline {
  file: string;
  imports: Import[];
  definer: Definer;
  definition: ObjectExpression;
  /** The body of a function that takes the imports, with every line and column where it was. */
  body: string;
}

/** The function's last parameter. Assigning to its field takes the room of `export default`. */
export const EXPORTS = "$tend";

export function outlineOf({ path: file, text }: ModuleSource): Outline {
  const program = parse(text, file);
  const imports: Import[] = [];
  let body = text.replace(/^#!/, "//");
  const overwrite = (start: number, end: number, replacement: string): void => {
    const blanks = body.slice(start + replacement.length, end).replace(/[^\r\n]/g, " ");
    body = body.slice(0, start) + replacement + blanks + body.slice(end);
  };

  for (const node of program.body) {
    if (node.type === "ImportDeclaration") {
      imports.push(...importsOf(node, file));
      overwrite(node.start, node.end, ";");
    } else if (node.type === "ExportDefaultDeclaration") {
      overwrite(node.start, node.declaration.start, `${EXPORTS}.default=`);
    } else if (node.type === "ExportNamedDeclaration" || node.type === "ExportAllDeclaration") {
      const kept = "declaration" in node ? node.declaration : undefined;
      overwrite(node.start, kept?.start ?? node.end, ";");
    }
  }
  return { file, imports, body, ...definitionIn(program, imports, file) };
}

export function locationOf({ loc }: Node, file: string): Location {
  return { file, line: loc?.start.line ?? 1, column: (loc?.start.column ?? 0) + 1 };
}

function parse(text: string, file: string): Program {
  try {
    return acorn().parse(text, { ecmaVersion: "latest", sourceType: "module", locations: true });
  } catch (cause) {
    const { line = 1, column = 0 } = (cause as { loc?: Partial<Location> }).loc ?? {};
    const reason = messageOf(cause).replace(/ \(\d+:\d+\)$/, "");
    throw new Problem({
      code: "Syntax",
      at: { file, line, column: column + 1 },
      message: `this is not valid JavaScript: ${reason}`,
      remedy: "Correct it.",
      cause,
    });
  }
}

function importsOf(node: ImportDeclaration, file: string): Import[] {
  const from = String(node.source.value);
  if (from !== API && !isBuiltin(from)) {
    throw new Problem({
      code: "Refused",
      at: locationOf(node.source, file),
      message: `a module may import only "${API}" and Node's own modules, not "${from}"`,
      remedy: "Copy what it needs into this file, which is all that travels to a node.",
    });
  }
  return node.specifiers.map((specifier) => {
    const imported = specifier.type === "ImportSpecifier" ? specifier.imported : undefined;
    const name = imported?.type === "Literal" ? String(imported.value) : imported?.name;
    const at = locationOf(specifier, file);
    return { local: specifier.local.name, from, name: name === "default" ? undefined : name, at };
  });
}

function definitionIn(
  program: Program,
  imports: Import[],
  file: string,
): Pick<Outline, "definer" | "definition"> {
  const exported = program.body.find((node) => node.type === "ExportDefaultDeclaration");
  const call = exported?.declaration.type === "CallExpression" ? exported.declaration : undefined;
  const callee = call?.callee.type === "Identifier" ? call.callee.name : undefined;
  const { name } = imports.find(({ local, from }) => local === callee && from === API) ?? {};
  const definer = DEFINERS.find((it) => it === name);
  const [definition] = call?.arguments ?? [];
  if (definer && definition?.type === "ObjectExpression") return { definer, definition };
  throw new Problem({
    code: "InvalidValue",
    at: locationOf(exported ?? program, file),
    message: "a module must have `export default defineResource({ ... })`, written just so",
    remedy: `Import that from "${API}", or else defineAction or defineQuery.`,
  });
}
