// What `command` and `shell` have in common.
import { environmentName } from "../../apis/kinds/step.ts";
import { LIMITS, MiB } from "../../apis/limits.ts";
import { Problem } from "../../apis/problem.ts";
import { flag, mapOf, matching, text, type Fields } from "../../apis/schema/fields.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { absolutePath, failureOf, printable } from "../../engine/module/index.ts";
import { acrossRestart, endOfHandedOver } from "../../engine/module/index.ts";
import type { Finding, Host, ProcessResult, Resource } from "../../engine/module/index.ts";
import { runAsUser } from "../accounts/acting.ts";
import { locate, reachOfPath } from "../paths/locate.ts";

const guardPath = matching(/^[^\0]+$/, "a path", "Name a file or a directory.");

export const RUN_PARAMETERS = {
  creates: guardPath.optional().describe("It does not run if this path exists."),
  removes: guardPath.optional().describe("It runs only if this path exists."),
  cwd: absolutePath().optional().describe("The directory to run in. The default is `/`."),
  env: mapOf(printable(), environmentName())
    .optional()
    .describe("Variables added to tend's own environment."),
  user: text().optional().describe("Runs as this user, with that user's groups and home."),
  stdin: printable().optional().describe("Its standard input, exactly as given."),
  readOnly: flag()
    .default(false)
    .describe("It changes nothing: it is reported `unchanged`, and a plan runs it too."),
};

type RunSpec = Fields<typeof RUN_PARAMETERS>;

export async function guardRun(
  spec: RunSpec,
  unless: string[] | undefined,
  host: Host,
): Promise<Finding | undefined> {
  const exists = (path: string): boolean =>
    locate(within(spec.cwd, path), host, { follow: true }).exists;
  const needless = (note: string): Finding => ({ note, values: valuesOf(0, "", "") });

  const { creates, removes } = spec;
  if (creates !== undefined && exists(creates)) return needless(`${creates} exists`);
  if (removes !== undefined && !exists(removes)) return needless(`${removes} does not exist`);
  if (!unless) return undefined;

  const result = await start(unless, { ...spec, stdin: undefined }, host);
  if (result.stoppedBy) throw new Problem(failureOf('the "unless" command', result));
  return result.rc === 0 ? needless('the "unless" command succeeded') : undefined;
}

export async function performRun(argv: string[], spec: RunSpec, host: Host): Promise<Finding> {
  return findingOf(await acrossRestart(host, "", () => start(argv, spec, host)));
}

export async function resumeRun(host: Host): Promise<Finding> {
  return findingOf(await endOfHandedOver(host));
}

function findingOf(result: ProcessResult): Finding {
  const { rc, stdout, stderr, isCut } = result;
  return {
    values: valuesOf(rc, stdout, stderr),
    note: isCut ? `its output was cut at ${LIMITS.capturedOutputBytes / MiB} MiB` : undefined,
    problem: rc === 0 ? undefined : failureOf("the command", result),
  };
}

export function reachOfRun({ creates, removes, cwd }: Partial<RunSpec>, host: Host): Resource[] {
  const paths = [creates, removes].filter((path) => path !== undefined);
  return paths.flatMap((path) => reachOfPath({ path: within(cwd, path) }, host));
}

function within(cwd: string | undefined, path: string): string {
  return path.startsWith("/") ? path : `${cwd ?? ""}/${path}`;
}

async function start(argv: string[], spec: RunSpec, host: Host): Promise<ProcessResult> {
  const { cwd, stdin } = spec;
  const env = Object.fromEntries(spec.env ?? []);
  return runAsUser(spec.user, { argv, cwd, stdin, env }, host);
}

function valuesOf(rc: number, output: string, errors: string): ValueMap {
  const [stdout, stderr] = [withoutFinalNewlines(output), withoutFinalNewlines(errors)];
  const linesOf = (all: string): string[] => (all === "" ? [] : all.split(/\r?\n/));
  return mapFromPlain({ rc, stdout, stderr })
    .set("stdout_lines", linesOf(stdout))
    .set("stderr_lines", linesOf(stderr));
}

function withoutFinalNewlines(output: string): string {
  let end = output.length;
  while (output[end - 1] === "\n" || output[end - 1] === "\r") end -= 1;
  return output.slice(0, end);
}
