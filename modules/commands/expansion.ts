// What `expand` does: `~`, `$NAME` and wildcards, with no shell.
import { basename, join } from "node:path";
import { hasCode } from "../../apis/problem.ts";
import { compilePattern, globPattern, type Host } from "../../engine/module/index.ts";
import { findUser } from "../accounts/lookup.ts";
import { namesOnHost, PATH } from "../paths/kind.ts";
import { locate } from "../paths/locate.ts";
import { expandHome } from "../paths/user-paths.ts";

const VARIABLE = /\$(?:(\w+)|\{([^}]*)\})/g;
const WILDCARD = /[*?[]/;

interface Runner {
  user?: string | undefined;
  env?: Map<string, string> | undefined;
}

/** A `~` is the home of whoever runs the command. */
export function inHomeOf({ user }: Runner, path: string, host: Host): Promise<string> {
  return expandHome(
    path.replace(/^~(?=\/|$)/, () => `~${user ?? ""}`),
    host,
  );
}

/** A variable that is not set, or a user who does not exist, is left as it was written. */
export async function expandWord(word: string, runner: Runner, host: Host): Promise<string> {
  if (!/^~|\$/.test(word)) return word;
  const environment = await environmentOf(runner, host);
  const expanded = word.replace(
    VARIABLE,
    (whole, bare?: string, braced?: string) => environment.get(bare ?? braced ?? "") ?? whole,
  );
  const home = environment.get("HOME");
  if (home !== undefined && /^~(?:\/|$)/.test(expanded)) return home + expanded.slice(1);
  return expandHome(expanded, host).catch((error: unknown) => {
    if (hasCode(error, "NotFound")) return expanded;
    throw error;
  });
}

async function environmentOf(
  { user, env = new Map() }: Runner,
  host: Host,
): Promise<Map<string, string | undefined>> {
  const chosen = user ?? host.surroundings?.runAs;
  const account = chosen === undefined ? undefined : await findUser(chosen, host);
  const identity = account && { HOME: account.home, USER: account.name, LOGNAME: account.name };
  return new Map([
    ...Object.entries({ ...process.env, ...identity, ...host.surroundings?.env }),
    ...env,
  ]);
}

/** Whether anything under a folder fits these names, as the host is or as a plan has left it. */
export function anythingFits(folder: string, [part, ...rest]: string[], host: Host): boolean {
  const { id, exists, nearest } = locate(folder, host, { follow: true });
  if (!exists || part === undefined) return exists;
  if (!WILDCARD.test(part)) return anythingFits(`${id}/${part}`, rest, host);
  if (nearest.state.type !== "directory") return false;

  const pattern = compilePattern(
    `(?s)${part.startsWith(".") ? "" : "(?!\\.)"}${globPattern(part)}`,
  );
  const planned = host.overlay(PATH).idsIn(id);
  const names = [...namesOnHost(id), ...planned.map((path) => basename(path))];
  return names.some((name) => pattern.fullMatch(name) && anythingFits(join(id, name), rest, host));
}
