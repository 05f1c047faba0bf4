// Builds a daemon that lacks a safeguard, to show that the checkers notice. The built program has
// no such switch.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";
import { PROGRAM_FOLDER } from "../../../cli/dev/host/program.ts";
import UNBUNDLED from "../../../cli/fleet/unbundled.json" with { type: "json" };
import { ROOT } from "../../support/cli.ts";

interface Edit {
  file: string;
  from: string;
  to: string;
}

export const SAFEGUARDS: Record<string, Edit> = {
  /** A leader that has been replaced goes on leading, and the store takes its writes. */
  fence: {
    file: "daemon/store/election.ts",
    from: "await lead({ fence: { key, createRevision: mandate.revision }, signal: term.signal });",
    to: 'await lead({ fence: { key: "never-written", createRevision: 0 }, signal });',
  },
  /** A leader's writes no longer depend on what it had read. */
  guards: {
    file: "daemon/controllers/controller.ts",
    from: "guards: [this.term.fence, ...guards]",
    to: "guards: [this.term.fence]",
  },
};

export function editedSource({ file, from, to }: Edit) {
  const pieces = readFileSync(join(ROOT, file), "utf8").split(from);
  if (pieces.length !== 2) throw new Error(`${file} should have this once: ${from}`);
  return pieces.join(to);
}

export async function buildWithout(safeguards: string[]) {
  const edits = safeguards.map((name) => SAFEGUARDS[name]!);
  const sources = new Map(edits.map((edit) => [join(ROOT, edit.file), editedSource(edit)]));
  const editing: Plugin = {
    name: "without-safeguards",
    setup: (bundler) =>
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        sources.has(path) ? { contents: sources.get(path), loader: "ts" } : undefined,
      ),
  };
  // It finds its threads and libraries where the built program does.
  const place = JSON.stringify(`file://${PROGRAM_FOLDER}/dist/program.cjs`);
  const { outputFiles } = await build({
    entryPoints: [join(ROOT, "cli/main.ts")],
    bundle: true,
    write: false,
    platform: "node",
    format: "cjs",
    mainFields: ["module", "main"],
    external: UNBUNDLED,
    plugins: [editing],
    supported: { "dynamic-import": false },
    define: { "import.meta.url": place },
    banner: { js: `"use strict"; require = require("node:module").createRequire(${place});` },
    footer: { js: "module.exports.runAndExit(process.argv.slice(2));" },
  });
  return outputFiles[0]!.text;
}
