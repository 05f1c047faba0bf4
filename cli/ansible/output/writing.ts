// Writes the output's files into a folder.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { printYaml } from "../../../apis/manifests/print-yaml.ts";
import { remarkAt } from "../remarks.ts";
import type { Output, OutputFile } from "./output.ts";

export function contentOf(file: OutputFile): Buffer {
  if (file.type === "bytes") return file.content;
  return Buffer.from(file.documents.map((it) => printYaml(it, remarkAt)).join("---\n"));
}

export function writeOutput({ files }: Output, folder: string): void {
  for (const [name, file] of files) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    // What is there may be a link, or have another mode.
    rmSync(path, { force: true });
    const isExecutable = file.type === "bytes" && file.isExecutable;
    writeFileSync(path, contentOf(file), { mode: isExecutable ? 0o777 : 0o666 });
  }
}
