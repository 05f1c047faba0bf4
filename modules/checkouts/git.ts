// Runs git, as the user who owns a checkout.
import { dirname } from "node:path";
import { Problem } from "../../apis/problem.ts";
import {
  failureOf,
  quote,
  requestAs,
  type Host,
  type ProcessResult,
} from "../../engine/module/index.ts";
import { findUser } from "../accounts/lookup.ts";

/** How to reach a repository. */
export interface Remote {
  /** Without credentials. */
  url: string;
  username?: string;
  password?: string;
  keyFile?: string;
  knownHosts?: string;
  acceptHostKey?: boolean;
}

export interface Setting {
  uid: number;
  /** The checkout, if the command is about one. */
  directory?: string;
  remote?: Remote;
}

/** tend may have been started from one of git's hooks, which sets these for another repository. */
const UNSET = [
  ...["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_NAMESPACE"],
  ...["GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"],
].flatMap((name) => ["-u", name]);
const ENVIRONMENT = {
  LC_ALL: "C",
  GIT_TERMINAL_PROMPT: "0",
  // Otherwise `git status` writes to the index.
  GIT_OPTIONAL_LOCKS: "0",
  GIT_HTTP_LOW_SPEED_LIMIT: "1",
  GIT_HTTP_LOW_SPEED_TIME: "60",
};
const CONFIGURATION = [
  "protocol.ext.allow=never",
  "advice.detachedHead=false",
  "gc.autoDetach=false",
];
/** Credentials travel in the environment, so they are neither in a process list nor on the disk. */
const HELPER = String.raw`!f() { printf 'username=%s\npassword=%s\n' "$TEND_USERNAME" "$TEND_PASSWORD"; }; f`;

export class Git {
  private readonly setting: Setting;
  private readonly host: Host;

  constructor(setting: Setting, host: Host) {
    this.setting = setting;
    this.host = host;
  }

  /** What it prints. It throws if git fails. */
  async say(...words: string[]): Promise<string> {
    const result = await this.run(words);
    if (result.rc === 0) return result.stdout.trimEnd();
    throw new Problem(failureOf(`git ${words[0] ?? ""}`, result));
  }

  /** Undefined if git says no. */
  async ask(...words: string[]): Promise<string | undefined> {
    const { rc, stdout } = await this.run(words);
    return rc === 0 ? stdout.trimEnd() : undefined;
  }

  private async run(words: string[]): Promise<ProcessResult> {
    const { uid, directory = "/", remote } = this.setting;
    const user = uid === process.geteuid?.() ? undefined : await findUser(String(uid), this.host);
    const configuration = [...CONFIGURATION, ...helperFor(remote)].flatMap((it) => ["-c", it]);
    const argv = ["env", ...UNSET, "git", ...configuration, ...words];
    const env = {
      ...ENVIRONMENT,
      ...(remote && environmentFor(remote)),
      GIT_CEILING_DIRECTORIES: dirname(directory),
    };
    const request = { argv, env, cwd: directory };
    const result = await this.host.run(user ? requestAs(user, request, this.host) : request);
    if (result.stoppedBy) throw new Problem(failureOf(`git ${words[0] ?? ""}`, result));
    if (result.rc !== 127) return result;
    throw new Problem({
      code: "NotFound",
      message: "this host does not have git",
      remedy: "Install the package git in an earlier step.",
    });
  }
}

/** It answers that one origin, and so not a submodule's host or one that it is redirected to. */
function helperFor(remote: Remote | undefined): string[] {
  if (remote?.username === undefined) return [];
  return ["credential.helper=", `credential.${new URL(remote.url).origin}.helper=${HELPER}`];
}

function environmentFor(remote: Remote): Record<string, string> {
  const { username, password = "", keyFile, knownHosts, acceptHostKey } = remote;
  if (username !== undefined) return { TEND_USERNAME: username, TEND_PASSWORD: password };
  const options = [
    ...(keyFile ? [`IdentityFile="${keyFile}"`, "IdentitiesOnly=yes"] : []),
    ...(acceptHostKey ? ["StrictHostKeyChecking=accept-new"] : []),
    ...(knownHosts ? [`UserKnownHostsFile="${knownHosts}"`, "StrictHostKeyChecking=yes"] : []),
  ];
  if (options.length === 0) return {};
  const words = [...options, "BatchMode=yes", "ConnectTimeout=30", "ServerAliveInterval=20"];
  return { GIT_SSH_COMMAND: `ssh ${words.map((it) => `-o ${quote(it)}`).join(" ")}` };
}
