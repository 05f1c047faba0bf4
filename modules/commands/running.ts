// What `command` and `shell` have in common.
import { environmentName } from "../../apis/kinds/step.ts";
import { LIMITS, MiB } from "../../apis/limits.ts";
import { Problem } from "../../apis/problem.ts";
import { flag, mapOf, matching, text, type Fields } from "../../apis/schema/fields.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { failureOf, printable } from "../../engine/module/index.ts";
import { acrossRestart, endOfHandedOver } from "../../engine/module/index.ts";
import type { Finding, Host, ProcessResult, Resource } from "../../engine/module/index.ts";
import { runAsUser } from "../accounts/acting.ts";
import { locate, reachOfPath } from "../paths/locate.ts";
import { userPath } from "../paths/user-paths.ts";
import { detailsOf } from "./details.ts";
import { anythingFits, expandWord, inHomeOf } from "./expansion.ts";

const guardPath = matching(/^[^\0]+$/, "a path", "Name a file or a directory.");

export const RUN_PARAMETERS = {
  creates: guardPath.optional().describe("It does not run if this path exists."),
  removes: guardPath.optional().describe("It runs only if this path exists."),
  cwd: userPath().optional().describe("The directory to run in. The default is `/`."),
  env: mapOf(printable(), environmentName())
    .optional()
    .describe("Variables added to tend's own environment."),
  user: text().optional().describe("Runs as this user, with that user's groups and home."),
  stdin: printable().optional().describe("Its standard input, exactly as given."),
  readOnly: flag()
    .default(false)
    .describe("It changes nothing: it is reported `unchanged`, and a plan runs it too."),
  expand: flag().default(false).describe("Fills in `~`, `$NAME` and wildcards, as the notes say."),
  details: flag().default(false).describe("Adds `cmd`, `start`, `end` and `delta` to the result."),
};

export type RunSpec = Fields<typeof RUN_PARAMETERS>;

export async function guardRun(
  spec: RunSpec,
  unless: string[] | undefined,
  host: Host,
): Promise<Finding | undefined> {
  const needless = (note: string): Finding => ({ note, values: valuesOf(0, "", "") });

  const { creates, removes } = spec;
  if (creates !== undefined && (await exists(creates, spec, host)))
    return needless(`${creates} exists`);
  if (removes !== undefined && !(await exists(removes, spec, host)))
    return needless(`${removes} does not exist`);
  if (!unless) return undefined;

  const result = await start(unless, { ...spec, stdin: undefined }, host);
  if (result.stoppedBy) throw new Problem(failureOf('the "unless" command', result));
  return result.rc === 0 ? needless('the "unless" command succeeded') : undefined;
}

async function exists(path: string, spec: RunSpec, host: Host): Promise<boolean> {
  const cwd = spec.cwd && (await inHomeOf(spec, spec.cwd, host));
  if (!spec.expand) return locate(within(cwd, path), host, { follow: true }).exists;
  const pattern = await expandWord(path, spec, host);
  return anythingFits(pattern.startsWith("/") ? "/" : (cwd ?? "/"), pattern.split("/"), host);
}

/** `cmd` is the command as its author wrote it. */
export async function performRun(
  argv: string[],
  cmd: string | string[],
  spec: RunSpec,
  host: Host,
): Promise<Finding> {
  const began = new Date();
  const finding = findingOf(await acrossRestart(host, "", () => start(argv, spec, host)));
  if (!spec.details) return finding;
  return { ...finding, values: new Map([...finding.values, ...detailsOf(cmd, began, new Date())]) };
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

export function reachOfRun(
  { creates, removes, cwd, expand }: Partial<RunSpec>,
  host: Host,
): Resource[] {
  const paths = [creates, removes].filter((path) => path !== undefined);
  return paths.flatMap((written) => {
    const path = expand && written.startsWith("~") ? written : within(cwd, written);
    return reachOfPath({ path: expand ? path.replace(/(?<=\/)[^/]*[*?[$].*/s, "") : path }, host);
  });
}

function within(cwd: string | undefined, path: string): string {
  return path.startsWith("/") ? path : `${cwd ?? ""}/${path}`;
}

async function start(argv: string[], spec: RunSpec, host: Host): Promise<ProcessResult> {
  const { stdin } = spec;
  const cwd = spec.cwd && (await inHomeOf(spec, spec.cwd, host));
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
