// Inputs that are folders.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { makeFolder, removeFolder, writeFiles } from "../support/temporary.ts";
import { damageText, damageYaml } from "./damage.ts";
import type { Dice } from "./dice.ts";
import type { Input } from "./target.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The files beneath one of the repository's folders. */
export function filesIn(folder: string): Input {
  const top = join(ROOT, folder);
  const paths = readdirSync(top, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(
    paths.sort().map((it) => [relative(top, it), readFileSync(it, "utf8")]),
  );
}

export function damageFile(dice: Dice, path: string, text: string, vocabulary: readonly string[]) {
  const damage = /\.ya?ml$/.test(path) && !dice.oneIn(8) ? damageYaml : damageText;
  return damage(dice, text, vocabulary);
}

export async function inFolder<T>(files: Input, work: (folder: string) => Promise<T>) {
  const folder = makeFolder();
  try {
    writeFiles(folder, files);
    return await work(folder);
  } finally {
    removeFolder(folder);
  }
}
