// How git is set up, and given credentials: in files and the environment, never in arguments.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isExposed, transportOf } from "../../apis/git-names.ts";
import { Problem } from "../../apis/problem.ts";

/** The values of a Repository's Secret. */
export type Credentials = ReadonlyMap<string, string>;

export const CREDENTIAL_KEYS = ["sshKey", "knownHosts", "username", "password", "token", "ca"];
/** From git's working folder, so that no path needs quoting. It exists only while git runs. */
export const ACCESS = "access";

const ANSWER = String.raw`printf 'username=%s\npassword=%s\n' "$TEND_GIT_USER" "$TEND_GIT_PASSWORD"`;
const HELPER = `!f() { test "$1" = get && test -n "$TEND_GIT_PASSWORD" && ${ANSWER}; }; f`;

/** All the configuration that git has. A redirect is refused, as the password would follow it. */
export const GIT_CONFIG = `
[core]
  hooksPath = /dev/null
[credential]
  helper = ${JSON.stringify(HELPER)}
[fetch]
  recurseSubmodules = no
[gc]
  autoDetach = false
[gpg "ssh"]
  allowedSignersFile = ${ACCESS}/signers
[http]
  followRedirects = false
  lowSpeedLimit = 1
  lowSpeedTime = 30
[maintenance]
  auto = false
[safe]
  directory = *
`;

const SSH = [
  "ssh -F /dev/null -o BatchMode=yes -o StrictHostKeyChecking=yes -o UpdateHostKeys=no",
  "-o ConnectTimeout=15 -o ServerAliveInterval=10 -o ServerAliveCountMax=3",
];
const OWN_KEY = `-o IdentitiesOnly=yes -o IdentityAgent=none -o IdentityFile=${ACCESS}/sshKey`;
const OWN_HOSTS = `-o GlobalKnownHostsFile=/dev/null -o UserKnownHostsFile=${ACCESS}/knownHosts`;

export interface Access {
  env: Record<string, string>;
  files: Record<string, string>;
}

export function accessTo(url: string, credentials: Credentials): Access {
  const transport = transportOf(url) ?? "none";
  const env: Access["env"] = { GIT_ALLOW_PROTOCOL: transport };
  const files: Access["files"] = {};
  const take = (key: string): boolean => {
    const text = credentials.get(key);
    // ssh refuses a key that was saved with CRLF, or without its last newline.
    if (text !== undefined) files[key] = `${text.replaceAll("\r", "").trim()}\n`;
    return text !== undefined;
  };

  if (transport === "ssh") {
    const own = [take("sshKey") ? OWN_KEY : "", take("knownHosts") ? OWN_HOSTS : ""];
    env["GIT_SSH_COMMAND"] = [...SSH, ...own].join(" ");
    env["GIT_SSH_VARIANT"] = "ssh";
  } else if (transport !== "file") {
    if (take("ca")) env["GIT_SSL_CAINFO"] = `${ACCESS}/ca`;
    Object.assign(env, loginTo(url, credentials));
  }
  return { env, files };
}

function loginTo(url: string, credentials: Credentials): Access["env"] {
  const password = (credentials.get("password") ?? credentials.get("token"))?.replace(/\r?\n$/, "");
  if (password === undefined) return {};
  const user = credentials.get("username")?.trim() ?? "git";
  if (isExposed(url)) {
    const message = "a password is not sent over plain HTTP";
    throw new Problem({ code: "Refused", message, remedy: "Use an https:// URL." });
  }
  if (/[\0\r\n]/.test(user + password)) {
    const message = "the Secret's username or password has more than one line";
    throw new Problem({ code: "InvalidValue", message, remedy: "Correct the Secret." });
  }
  return { TEND_GIT_USER: user, TEND_GIT_PASSWORD: password };
}

export async function withAccessFiles<Result>(
  folder: string,
  files: Access["files"],
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    mkdirSync(join(folder, ACCESS), { recursive: true, mode: 0o700 });
    for (const [name, text] of Object.entries(files)) {
      writeFileSync(join(folder, ACCESS, name), text, { mode: 0o600 });
    }
    return await work();
  } finally {
    rmSync(join(folder, ACCESS), { recursive: true, force: true });
  }
}
