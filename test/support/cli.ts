import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const TEND = `${ROOT}dist/tend.cjs`;

export interface Invocation {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string;
  timeoutMs?: number;
}

/** Starts a program, and gathers what it prints. */
export function launch(program: string, args: string[], invocation: Invocation = {}) {
  const { cwd, env, input = "", timeoutMs = 600_000 } = invocation;
  const startedAt = performance.now();
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, FORCE_COLOR: undefined, NO_COLOR: undefined, ...env },
    timeout: timeoutMs,
    killSignal: "SIGKILL",
  });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  child.stdin.on("error", () => undefined).end(input);
  const ended = once(child, "close").then(([status]) => ({
    ...output,
    status: status as number | null,
    elapsedMs: performance.now() - startedAt,
  }));
  return { child, output, ended };
}

export type Ended = Awaited<ReturnType<typeof launch>["ended"]>;

/** Reading them is a seventh of a command's time. Benchmarks pay that, as users do. */
const NO_PUBLIC_CAS = { NODE_OPTIONS: "--use-openssl-ca", SSL_CERT_FILE: "/dev/null" };

/** Without a config of the test's own, the CLI finds none. */
export const TEND_ENVIRONMENT = {
  TEND_CONFIG: "/nonexistent/config.yaml",
  // Extra CAs are of no use to tend, and reading them would slow every start.
  NODE_EXTRA_CA_CERTS: undefined,
  ...(process.env.VITEST && NO_PUBLIC_CAS),
};

/** Runs the built CLI. */
export function launchTend(args: string[], invocation: Invocation = {}) {
  const env = { ...TEND_ENVIRONMENT, ...invocation.env };
  return launch(process.execPath, [TEND, ...args], { ...invocation, env });
}

export function tend(args: string[], invocation: Invocation = {}) {
  return launchTend(args, invocation).ended;
}

/** Throws, with all that it printed, unless the command succeeded. */
export async function ok(command: Promise<Ended>) {
  const ended = await command;
  if (ended.status === 0) return ended;
  throw new Error(`exit status ${ended.status}\n${ended.stdout}\n${ended.stderr}`);
}
