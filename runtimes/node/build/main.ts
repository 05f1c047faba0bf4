// Turns a function's source into an artifact, without running any of it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ENTRY_FILE } from "../artifact.ts";
import { setting } from "../settings.ts";
import { compile } from "./compile.ts";
import { installDependencies } from "./dependencies.ts";
import { checkLinks, copyFolder } from "./files.ts";
import { Mistake } from "./mistake.ts";
import { findEntry, readPackage, writePackage } from "./package.ts";

function build(source: string, output: string, scratch: string): void {
  copyFolder(source, output);
  const manifest = readPackage(output);
  const entry = findEntry(output, process.env.TEND_ENTRY, manifest);
  installDependencies(output, manifest, scratch);
  checkLinks(output);
  const compiled = compile(output, entry);
  writePackage(output, { ...manifest, type: manifest.type ?? compiled.type });
  writeFileSync(join(output, ENTRY_FILE), compiled.entry);
  console.log(`Built ${entry} for Node ${process.versions.node}.`);
}

try {
  build(setting("TEND_SOURCE"), setting("TEND_OUTPUT"), setting("TEND_SCRATCH"));
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  if (!(error instanceof Mistake)) console.error("The build could not be completed.");
  process.exitCode = 1;
}
