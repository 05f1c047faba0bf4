// What `process` and `container` are both told.
import { join } from "node:path";
import { compareText } from "../../apis/fleet.ts";
import { because, duration, listOf, mapOf, matching } from "../../apis/schema/fields.ts";
import type { Fields, Schema } from "../../apis/schema/fields.ts";
import { absolutePath, printable, type Host } from "../../engine/module/index.ts";

const STOP_TIMEOUT_MS = 10_000;

export interface Settings {
  /** Empty for an image's own. */
  command: string[];
  cwd: string | null;
  /** In the order of the names. */
  env: [name: string, value: string][];
  user: string | null;
  log: string;
  pidFile: string | null;
  stopTimeoutMs: number;
}

export function programName(): Schema<string> {
  const remedy = 'Use up to 128 letters, digits, ".", "_" and "-".';
  return matching(/^[A-Za-z\d][\w.-]{0,127}$/, "a name for a program", remedy);
}

function word(): Schema<string> {
  const rule = because("it holds a NUL character", "Pass that value in a file.");
  return printable().refine((text) => !text.includes("\0"), rule);
}

const variableName = matching(
  /^[A-Za-z_]\w*$/,
  "a variable's name",
  'Use letters, digits and "_", and no digit first.',
);

export const PROGRAM_PARAMETERS = {
  command: listOf(word())
    .refine((words) => Boolean(words[0]), because("it names no program", "Put one first."))
    .optional()
    .describe("The program and its arguments, as a list. It must stay in the foreground."),
  cwd: absolutePath().optional().describe("The directory to run in. The default is `/`."),
  env: mapOf(word(), variableName)
    .optional()
    .describe("Its environment. No diff shows the values."),
  log: absolutePath()
    .optional()
    .describe("Gets all that it prints. The default is in `programs/logs` in tend's state folder."),
  pidFile: absolutePath()
    .optional()
    .describe("Gets the id of a process that lasts as it does, and that SIGTERM asks it to stop."),
  stopTimeout: duration()
    .optional()
    .describe("How long it has between SIGTERM and SIGKILL. The default is 10s."),
};

export const ON_LOGS =
  "The log is kept across restarts and after removal. Before it passes 4 MiB it is renamed to " +
  "`LOG.1`, whether tend runs or not. When the program ends, a line such as `tend: exited with " +
  "status 1` or `tend: was killed by SIGKILL` is added. Keep the log in a folder that only " +
  "tend's user may write in.";

export const ON_RESTARTS =
  "It outlives tend. Once it has ended, or the host has rebooted, the next run or repair starts " +
  "it again. A change to any parameter replaces it, and if the new one cannot be executed, the " +
  "step fails and the old one is started again. The step does not wait for it to be ready.";

type Spec = Fields<typeof PROGRAM_PARAMETERS> & { user?: string };

/** `title` is unique among programs of all kinds. */
export function settingsOf(title: string, spec: Spec, { stateFolder }: Host): Settings {
  return {
    command: spec.command ?? [],
    cwd: spec.cwd ?? null,
    env: [...(spec.env ?? [])].sort(([a], [b]) => compareText(a, b)),
    user: spec.user ?? null,
    log: spec.log ?? join(stateFolder, "programs", "logs", `${title}.log`),
    pidFile: spec.pidFile ?? null,
    stopTimeoutMs: spec.stopTimeout ?? STOP_TIMEOUT_MS,
  };
}
