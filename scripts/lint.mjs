// Runs the formatter's check, the linter, the type checker and the import rules side by side.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { HUGE_PAGES, ROOT } from "./project.mjs";

/** Two lanes of about the same length. */
const LANES = [
  [["eslint", "."]],
  [
    ["tsc"],
    ["tsc", "--project", "web"],
    ["prettier", "--check", "."],
    ["depcruise", "apis", "cli", "client", "daemon", "engine", "modules", "runtimes", "web"],
  ],
];

/** With room for young objects, the type checker spends a fifth less time. */
const env = { NODE_OPTIONS: "--max-semi-space-size=128", ...HUGE_PAGES, ...process.env };

function check([tool, ...args]) {
  const program = join(ROOT, "node_modules", ".bin", tool);
  return new Promise((resolve) => {
    execFile(program, args, { cwd: ROOT, env, maxBuffer: Infinity }, (error, stdout, stderr) => {
      console.log(`${tool}: ${error ? "failed" : "passed"}`);
      if (error) {
        console.error(stdout + stderr || error.message);
        process.exitCode = 1;
      }
      resolve();
    });
  });
}

await Promise.all(
  LANES.map(async (lane) => {
    for (const command of lane) await check(command);
  }),
);
