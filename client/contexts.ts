// Where the config is. A context is a config with a name, kept in the user's config folder.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { writePrivateFile } from "../apis/private-file.ts";
import { Problem } from "../apis/problem.ts";

const PROJECT_CONFIG = join(".tend", "config.yaml");
const NAME = /^[A-Za-z0-9][\w.-]{0,62}$/;
export const DEFAULT_CONTEXT = "default";

export function userPath(...parts: string[]): string {
  return join(process.env["XDG_CONFIG_HOME"] || join(homedir(), ".config"), "tend", ...parts);
}

export function contextPath(name: string): string {
  if (name === DEFAULT_CONTEXT) return userPath("config.yaml");
  if (NAME.test(name)) return userPath("contexts", `${name}.yaml`);
  const remedy = 'Use letters, digits, ".", "_" and "-".';
  throw new Problem({
    code: "Usage",
    message: `"${name}" cannot be the name of a context`,
    remedy,
  });
}

export function contextNames(): string[] {
  const files = existsSync(userPath("contexts")) ? readdirSync(userPath("contexts")) : [];
  const named = files.filter((file) => file.endsWith(".yaml")).map((file) => file.slice(0, -5));
  return [DEFAULT_CONTEXT, ...named.sort()].filter(
    (it) => NAME.test(it) && existsSync(contextPath(it)),
  );
}

export function currentContext(): string {
  const file = userPath("context");
  return (existsSync(file) && readFileSync(file, "utf8").trim()) || DEFAULT_CONTEXT;
}

export function useContext(name: string): void {
  writePrivateFile(userPath("context"), `${name}\n`);
}

/** Where a new cluster's config is put, unless told otherwise. */
export function userConfigPath(): string {
  return namedConfig() ?? contextPath(currentContext());
}

/** `$TEND_CONTEXT`, else `$TEND_CONFIG`, else `.tend/config.yaml`, else the context in use. */
export function findConfig(): string {
  return namedConfig() ?? (existsSync(PROJECT_CONFIG) ? PROJECT_CONFIG : userConfigPath());
}

function namedConfig(): string | undefined {
  const { TEND_CONTEXT: context, TEND_CONFIG: path } = process.env;
  return context ? contextPath(context) : path || undefined;
}
