// A live kernel parameter. Its id is its path under /proc/sys.
import { accessSync, constants, readFileSync, statSync, writeFileSync } from "node:fs";
import { messageOf, Problem, systemCodeOf } from "../../apis/problem.ts";
import type { Change, ResourceKind } from "../../engine/module/index.ts";

export interface ParameterState {
  value: string;
  isWritable: boolean;
}

/** All between the third part and the last is an interface's name, which may hold dots. */
const PER_INTERFACE = /^(net\.\w+\.(?:conf|neigh))\.(.+)\.(\w+)$/;

export const PARAMETER: ResourceKind<ParameterState> = {
  name: "sysctl",
  read,
  write,
  view: ({ id, before, after }) => ({
    lines: [`${keyOfPath(id)}: ${before?.value ?? ""} -> ${after?.value ?? ""}`],
  }),
};

export function pathOfKey(key: string): string {
  if (/^[^.]*\//.test(key)) return key.replace(/^\//, "");
  const [, prefix, device = "", name = ""] = PER_INTERFACE.exec(key) ?? [];
  if (prefix === undefined) return swapSeparators(key);
  return `${swapSeparators(prefix)}/${device.replaceAll("/", ".")}/${name}`;
}

/** As sysctl.d spells it: dots between the parts, and slashes for the dots within one. */
export function keyOfPath(path: string): string {
  return swapSeparators(path);
}

function swapSeparators(text: string): string {
  return text.replace(/[./]/g, (separator) => (separator === "." ? "/" : "."));
}

export function normalValue(value: string): string {
  return value.trim().replace(/\s+/g, " ");
}

function read(id: string): ParameterState | null {
  const path = `/proc/sys/${id}`;
  try {
    const value = normalValue(readFileSync(path, "utf8"));
    return { value, isWritable: (statSync(path).mode & 0o200) !== 0 && !isOnReadOnlyMount(path) };
  } catch (cause) {
    if (["ENOENT", "ENOTDIR", "EISDIR"].includes(systemCodeOf(cause) ?? "")) return null;
    throw new Problem({
      code: "Environment",
      message: `cannot read ${keyOfPath(id)}: ${messageOf(cause)}`,
      remedy: 'Run tend as root. If the key can only be written, add "live: false".',
      cause,
    });
  }
}

function isOnReadOnlyMount(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return false;
  } catch (error) {
    return systemCodeOf(error) === "EROFS" || process.geteuid?.() === 0;
  }
}

function write({ id, before, after }: Change<ParameterState>): Promise<void> {
  if (!before || !after) return Promise.resolve();
  const set = ({ value }: ParameterState): void => writeFileSync(`/proc/sys/${id}`, `${value}\n`);
  const key = keyOfPath(id);
  let failure: string | undefined;
  try {
    set(after);
  } catch (error) {
    failure = systemCodeOf(error) ?? messageOf(error);
  }
  const kept = read(id)?.value;
  if (failure === undefined && kept === after.value) return Promise.resolve();

  // Left like this, it would differ from what is wanted on every run.
  if (kept !== before.value) set(before);
  throw new Problem({
    code: "StepFailed",
    message:
      failure === undefined
        ? `the kernel reads "${after.value}" for ${key} as "${kept ?? ""}"`
        : `the kernel refused "${after.value}" for ${key} (${failure})`,
    remedy:
      failure === "EACCES"
        ? "Run tend as root."
        : `Give a value that it takes, written as "sysctl ${key}" would print it.`,
  });
}
