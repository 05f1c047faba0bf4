// What the build changes as it bundles the program, so that a command sets up only what it uses.
import { readFileSync } from "node:fs";
import { basename } from "node:path";

/** yaml looks up LOG_TOKENS for each token, and prints to standard output if it or LOG_STREAM is set. */
export const quietYaml = {
  name: "quiet-yaml",
  setup(bundler) {
    bundler.onLoad(
      { filter: /yaml\/dist\/(parse\/parser|compose\/composer)\.js$/ },
      ({ path }) => ({
        contents: readFileSync(path, "utf8").replace(/\w+\.env\.LOG_(TOKENS|STREAM)/, "false"),
      }),
    );
  },
};

/** Leaves out the other commands. The launcher never asks this bundle for one of them. */
export function onlyCommands(names) {
  return {
    name: "only-commands",
    setup(bundler) {
      bundler.onResolve({ filter: /^\.\/[a-z]+\.ts$/ }, ({ path, importer }) => {
        const isCommand = importer.endsWith("/cli/commands/index.ts");
        return isCommand && !names.includes(basename(path, ".ts")) ? { external: true } : undefined;
      });
    },
  };
}
