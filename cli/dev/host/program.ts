// Puts this copy of tend into a host.
import {
  cpSync,
  existsSync,
  mkdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { packageFolder } from "../../../daemon/installation.ts";
import manifest from "../../../package.json" with { type: "json" };
import { quote } from "../../shell-words.ts";

export const PROGRAM_FOLDER = "/usr/local/lib/tend";
export const LAUNCHER = join(PROGRAM_FOLDER, "tend");
/** The bytecode of the daemon, its threads and `--local`, which is what a host mostly runs. */
const USED_IN_HOSTS = /-(daemon|engine-[a-z]+|(apply|plan)-local)$/i;

/**
 * Copies the package, so that a rebuild or an upgrade does not change it under a running host.
 * Node and the dependencies are large, and stay where they are: returns the paths that they need.
 */
export function copyProgram(folder: string): string[] {
  rmSync(folder, { recursive: true, force: true });
  for (const entry of ["package.json", ...manifest.files]) {
    const source = join(packageFolder(), entry);
    if (existsSync(source))
      cpSync(source, join(folder, entry), { recursive: true, filter: isOfUse });
  }
  const command = quote(process.execPath, join(PROGRAM_FOLDER, manifest.bin.tend));
  const launcher = `#!/bin/sh\nexec ${command} "$@"\n`;
  writeFileSync(join(folder, basename(LAUNCHER)), launcher, { mode: 0o755 });

  const nodeLibraries = join(process.execPath, "..", "..", "lib");
  const needed = new Set([process.execPath, nodeLibraries].filter((path) => existsSync(path)));
  const { resolve } = createRequire(join(packageFolder(), "package.json"));
  for (const name of Object.keys(manifest.dependencies)) {
    const found = resolve.paths(name)?.find((parent) => existsSync(join(parent, name)));
    if (found === undefined) continue;
    const real = realpathSync(join(found, name));
    const link = join(folder, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(real, link);
    // Its own dependencies may be anywhere in the outermost node_modules.
    needed.add(/^.*?\/node_modules(?=\/)/.exec(real)?.[0] ?? real);
  }
  return [...needed];
}

function isOfUse(path: string): boolean {
  return basename(dirname(path)) !== "bytecode" || USED_IN_HOSTS.test(path);
}
