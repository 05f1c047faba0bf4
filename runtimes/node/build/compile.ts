// Checks the modules that the entry leads to, and makes them fit for Node. Other files are data.
import { existsSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { mayExport } from "./exports.ts";
import { readText } from "./files.ts";
import { type Import, importsOf, namesNeededBy } from "./imports.ts";
import { Mistake, type Place } from "./mistake.ts";
import { type Parsed, parseModule } from "./parse.ts";
import { readPackage, typeAround } from "./package.ts";
import { findModule, isCode, isRelative, isTypeScript, missingPackage } from "./resolve.ts";

interface Module extends Parsed {
  file: string;
  text: string;
  /** Its imports of other files of the source, in the order of the code. */
  links: (Import & { target: string })[];
}

/** Removing types moves columns, so the import is looked for in the line as it was written. */
function placeOf({ file, text }: Module, { node, specifier }: Import): Place {
  const line = node.loc?.start.line ?? 1;
  return { file, line, column: Math.max(1, text.split("\n")[line - 1]?.indexOf(specifier) ?? 1) };
}

function link(root: string, module: Module, imported: Import): void {
  const { specifier, isOptional, isTopLevel } = imported;
  if (isRelative(specifier)) {
    const path = join(dirname(module.file), specifier);
    // require() goes by the "main" of a folder that is a package.
    if (!imported.declaration && existsSync(join(root, path, "package.json"))) return;
    const target = findModule(root, path);
    if (target) module.links.push({ ...imported, target });
    if (target || isOptional) return;
    const remedy = "Correct the path, or add the file. To have several, make the source a folder.";
    throw new Mistake(placeOf(module, imported), `cannot find "${specifier}"`, remedy);
  }
  const name = isOptional ? undefined : missingPackage(root, module.file, specifier);
  // A package may import itself by name.
  if (!name || name === readPackage(root).name) return;
  const remedy = 'Add it to "dependencies" in a package.json in the source\'s folder.';
  const what = `the package "${name}" is not installed`;
  const mistake = new Mistake(placeOf(module, imported), what, remedy);
  if (isTopLevel) throw mistake;
  // It does no harm until it is reached, which it may never be.
  console.warn(`Warning: ${mistake.message}`);
}

function readModules(root: string, entry: string): Map<string, Module> {
  const modules = new Map<string, Module>();
  const files = new Set([entry]);
  for (const file of files) {
    const text = readText(join(root, file));
    const parsed = parseModule(file, text, typeAround(root, file));
    const module: Module = { file, text, links: [], ...parsed };
    for (const imported of importsOf(module)) link(root, module, imported);
    for (const { target } of module.links) if (isCode(target)) files.add(target);
    modules.set(file, module);
  }
  return modules;
}

function checkDeclarations(module: Module, modules: Map<string, Module>): void {
  for (const imported of module.links.filter(({ declaration }) => declaration)) {
    const { target } = imported;
    const exporter = modules.get(target);
    if (!exporter && !target.endsWith(".json")) {
      const what = `${target} is not JavaScript, TypeScript or JSON`;
      const remedy = "Read it as a file, at new URL(path, import.meta.url).";
      throw new Mistake(placeOf(module, imported), what, remedy);
    }
    if (exporter?.format !== "module") continue;
    const missing = namesNeededBy(imported).find((name) => !mayExport(exporter, name));
    if (missing === undefined) continue;
    const remedy = 'Correct the name or export it. A type is passed on with "export type".';
    throw new Mistake(placeOf(module, imported), `${target} does not export "${missing}"`, remedy);
  }
}

/** The source's name stays in it, for stack traces and so that x.ts does not replace x.mjs. */
function outputOf({ file, format }: Module): string {
  return isTypeScript(file) ? `${file}.${format === "module" ? "mjs" : "cjs"}` : file;
}

function withExactImports(module: Module, modules: Map<string, Module>): string {
  return module.links.reduceRight((code, { target, node, declaration }) => {
    const compiled = modules.get(target);
    const path = relative(dirname(module.file), compiled ? outputOf(compiled) : target);
    const specifier = JSON.stringify(isRelative(path) ? path : `./${path}`);
    const needsType = declaration?.attributes.length === 0 && target.endsWith(".json");
    const attributes = needsType ? ' with { type: "json" }' : "";
    return code.slice(0, node.start) + specifier + attributes + code.slice(node.end);
  }, module.code);
}

/** Gives the module to load, and the "type" for the artifact's package.json. */
export function compile(root: string, entry: string): { entry: string; type?: string } {
  const modules = readModules(root, entry);
  const main = modules.get(entry);
  if (!main || !mayExport(main, "default")) {
    const remedy = 'Export the function: export default (request) => new Response("Hello");';
    throw new Mistake({ file: entry }, "there is no default export", remedy);
  }
  for (const module of modules.values()) {
    checkDeclarations(module, modules);
    const code = withExactImports(module, modules);
    const output = outputOf(module);
    if (code !== module.text || output !== module.file) writeFileSync(join(root, output), code);
  }
  // Node can tell an ES module by its syntax, but is slower that way and complains in the log.
  const plain = [...modules.values()].filter(({ file }) => file.endsWith(".js"));
  const areModules = plain.length > 0 && plain.every(({ format }) => format === "module");
  return { entry: outputOf(main), type: areModules ? "module" : undefined };
}
