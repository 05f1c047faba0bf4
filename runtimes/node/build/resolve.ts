// Paths here are relative to the root of the source.
import { existsSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { isFile, isInside } from "./files.ts";

const EXTENSIONS = [".ts", ".mts", ".js", ".mjs", ".cts", ".cjs"];

export const isCode = (file: string): boolean => /\.[cm]?[jt]s$/.test(file);
export const isTypeScript = (file: string): boolean => /\.[cm]?ts$/.test(file);
export const isRelative = (specifier: string): boolean => /^\.\.?(\/|$)/.test(specifier);

/** Finds x.ts for each of "x.ts", "x.js" and "x", as TypeScript does. */
export function findModule(root: string, path: string): string | undefined {
  if (!isInside(root, join(root, path))) return undefined;
  const asFile = [
    path,
    path.replace(/\.([cm]?)js$/, ".$1ts"),
    ...[...EXTENSIONS, ".json", ".node"].map((extension) => path + extension),
  ];
  const asFolder = EXTENSIONS.map((extension) => join(path, `index${extension}`));
  const found = [...asFile, ...asFolder].find((candidate) => isFile(join(root, candidate)));
  return found && join(found);
}

/** The package that an import needs and lacks, if any. */
export function missingPackage(root: string, file: string, specifier: string): string | undefined {
  // Aliases, absolute paths and URLs are left to Node.
  if (isBuiltin(specifier) || /^(#|\/|data:|file:)/.test(specifier)) return undefined;
  const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
  for (let folder = dirname(file); ; folder = dirname(folder)) {
    if (existsSync(join(root, folder, "node_modules", name))) return undefined;
    if (folder === ".") return name;
  }
}
