import { existsSync } from "node:fs";
import { Problem } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import { runTool } from "../system/tools.ts";

export type Properties = Partial<Record<string, string>>;

/** The command line that has systemctl do this. */
export function systemctl(...words: string[]): string[] {
  if (existsSync("/run/systemd/system")) return ["systemctl", "--no-ask-password", ...words];
  throw new Problem({
    code: "Environment",
    message: "this host is not running systemd",
    remedy: 'Manage its services with "command" steps.',
  });
}

/** Without a unit, the properties are those of systemd itself. */
export async function show(names: string[], host: Host, unit?: string): Promise<Properties> {
  const subject = unit === undefined ? [] : ["--", unit];
  const output = await runTool(systemctl("show", `--property=${names.join()}`, ...subject), host);
  return Object.fromEntries(propertiesIn(output));
}

export async function showAll(unit: string, host: Host): Promise<Map<string, string>> {
  return propertiesIn(await runTool(systemctl("show", "--", unit), host));
}

function propertiesIn(output: string): Map<string, string> {
  const settings = output.matchAll(/^(\w+)=(.*)$/gm);
  return new Map(Array.from(settings, ([, name = "", value = ""]) => [name, value]));
}
