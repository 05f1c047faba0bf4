import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { readText } from "./files.ts";
import { Mistake } from "./mistake.ts";
import { findModule, isCode } from "./resolve.ts";

export interface Package {
  name?: string;
  main?: unknown;
  type?: string;
  dependencies?: object;
  optionalDependencies?: object;
}

const FILE = "package.json";

export function readPackage(root: string, file = FILE): Package {
  if (!existsSync(join(root, file))) return {};
  const text = readText(join(root, file));
  // JSON.parse does not always say where it stopped.
  const errors: ParseError[] = [];
  const manifest: unknown = parse(text, errors, { disallowComments: true });
  const [first] = errors;
  if (!first && manifest instanceof Object && !Array.isArray(manifest)) return manifest;
  const lines = text.slice(0, first?.offset ?? 0).split("\n");
  throw new Mistake(
    { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 },
    `not a valid JSON object${first ? ` (${printParseErrorCode(first.error)})` : ""}`,
    "Correct it. JSON has no comments, and no comma after the last item.",
  );
}

/** The "type" in the package.json nearest to a file. */
export function typeAround(root: string, path: string): string | undefined {
  const folder = dirname(path);
  const file = join(folder, FILE);
  const isNearest = folder === "." || existsSync(join(root, file));
  return isNearest ? readPackage(root, file).type : typeAround(root, folder);
}

/** Every artifact has one, or Node would go by that of a folder above the instance's. */
export function writePackage(root: string, manifest: Package): void {
  writeFileSync(join(root, FILE), `${JSON.stringify(manifest, null, 2)}\n`);
}

export function findEntry(root: string, given: string | undefined, { main }: Package): string {
  const named = given || (typeof main === "string" ? main : "");
  const entry = findModule(root, named || ".");
  if (entry && isCode(entry)) return entry;
  if (given) {
    const remedy = "Give it a name that ends in .js, .mjs, .cjs, .ts, .mts or .cts.";
    throw new Mistake({ file: given }, "not a JavaScript or TypeScript file", remedy);
  }
  if (named) {
    const remedy = "Name the source file that exports the function.";
    throw new Mistake({ file: FILE }, `"main" is ${named}, but there is no such module`, remedy);
  }
  const remedy = 'Add index.js or index.ts, or name another file as "main" in package.json.';
  throw new Mistake({ file: "index.js" }, "the source has no entry file", remedy);
}
