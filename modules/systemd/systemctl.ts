import { existsSync } from "node:fs";
import { Problem } from "../../apis/problem.ts";
import { failureOf, type Host, type ProcessResult } from "../../engine/module/index.ts";

export type Properties = Partial<Record<string, string>>;

/** Leaves the exit status for the caller to judge. */
export async function trySystemctl(words: string[], host: Host): Promise<ProcessResult> {
  if (!existsSync("/run/systemd/system")) {
    throw new Problem({
      code: "Environment",
      message: "this host is not running systemd",
      remedy: 'Manage its services with "command" steps.',
    });
  }
  const argv = ["systemctl", "--no-ask-password", ...words];
  const result = await host.run({ argv, env: { LC_ALL: "C", SYSTEMD_COLORS: "0" } });
  if (result.stoppedBy) throw new Problem(failureOf(`systemctl ${words[0]}`, result));
  return result;
}

export async function systemctl(words: string[], host: Host): Promise<string> {
  const result = await trySystemctl(words, host);
  if (result.rc === 0) return result.stdout;
  throw new Problem(failureOf(`systemctl ${words[0]}`, result));
}

/** Without a unit, the properties are those of systemd itself. */
export async function show(names: string[], host: Host, unit?: string): Promise<Properties> {
  const subject = unit === undefined ? [] : ["--", unit];
  const output = await systemctl(["show", `--property=${names.join()}`, ...subject], host);
  const settings = output.matchAll(/^(\w+)=(.*)$/gm);
  return Object.fromEntries(Array.from(settings, ([, name = "", value = ""]) => [name, value]));
}
