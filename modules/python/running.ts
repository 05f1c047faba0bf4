// Runs Python's tools, as the step's user and from that user's own path.
import { existsSync } from "node:fs";
import { Problem } from "../../apis/problem.ts";
import {
  failureOf,
  MISSING_PROGRAM,
  type Host,
  type ProcessRequest,
} from "../../engine/module/index.ts";
import { runAsUser } from "../accounts/acting.ts";
import { missingProgram } from "../system/tools.ts";

const QUIETLY = { PIP_DISABLE_PIP_VERSION_CHECK: "1", PIP_NO_INPUT: "1" };

export interface Pip {
  program: string;
  /** Each user may have packages of its own. */
  user: string | undefined;
}

export async function runPython(
  user: string | undefined,
  request: ProcessRequest,
  host: Host,
): Promise<string> {
  const [program = ""] = request.argv;
  const result = await runAsUser(user, request, host);
  if (result.rc === 0) return result.stdout;
  if (result.rc === MISSING_PROGRAM) throw missingProgram(program);
  throw new Problem(failureOf(program, result));
}

export function runPip(
  { program, user }: Pip,
  { argv, env, cwd }: ProcessRequest,
  host: Host,
): Promise<string> {
  return runPython(user, { argv: [program, ...argv], env: { ...QUIETLY, ...env }, cwd }, host);
}

/** Versions, by name. An environment that is yet to be made has none. */
export async function listInstalled(pip: Pip, host: Host): Promise<Map<string, string>> {
  if (pip.program.endsWith("/bin/pip") && !existsSync(pip.program)) return new Map();
  // Otherwise even a question has Python write its caches.
  const request = { argv: ["list", "--format=json"], env: { PYTHONDONTWRITEBYTECODE: "1" } };
  const found = JSON.parse(await runPip(pip, request, host)) as { name: string; version: string }[];
  return new Map(found.map(({ name, version }) => [name, version]));
}
