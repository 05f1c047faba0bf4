import { launch, ok, ROOT, type Invocation } from "./cli.ts";

/** Runs a module in a process of its own, from the project's folder, and gives what it printed. */
export async function runScript(script: string, invocation: Invocation = {}) {
  const args = ["--expose-gc", "--import=tsx", "--input-type=module", "--eval", script];
  const { ended } = launch(process.execPath, args, { cwd: ROOT, ...invocation });
  return (await ok(ended)).stdout;
}
