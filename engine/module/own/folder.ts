import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Problem, systemCodeOf } from "../../../apis/problem.ts";
import type { Module } from "../module.ts";
import { loadOwnModule } from "../own.ts";

/** The modules that the files in a folder define. None of their code runs. */
export function ownModulesIn(folder: string): Module[] {
  return namesIn(folder)
    .filter((name) => /^[^.].*\.m?js$/.test(name))
    .map((name) => join(folder, name))
    .map((path) => loadOwnModule({ path, text: readFileSync(path, "utf8") }));
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    if (!["ENOENT", "ENOTDIR"].includes(systemCodeOf(error) ?? "")) throw error;
    throw new Problem({
      code: "MissingFile",
      message: `there is no folder ${folder}`,
      remedy: "Name the modules/ folder beside your manifests.",
    });
  }
}
