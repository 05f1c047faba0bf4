// Runs scripts as root through the system's ssh, so that the user's config, agent and jump hosts work.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { messageOf, Problem, systemCodeOf } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import { harmless, remark } from "../output/terminal.ts";
import { quote } from "../shell-words.ts";

const LIMITS = ["ConnectTimeout=15", "ServerAliveInterval=10", "ServerAliveCountMax=6"];
const TIMEOUT_MS = 15 * 60_000;
const BOOT_PATIENCE_MS = 5 * 60_000;
const LONGEST_PAUSE_MS = 5000;
const BOOTING =
  /Connection (refused|timed out|closed|reset)|No route to host|Could not resolve|Permission denied|booting up/;
const CHARACTERS_KEPT = 256 * 1024;
const LINES_SHOWN = 12;
const SSH_FAILED = 255;
/** sudo drops the variable, so it is passed as an argument. */
const AS_ROOT =
  'set -- "$@" "$SSH_CONNECTION"; [ "$(id -u)" = 0 ] || set -- sudo -n "$@"; exec "$@"';
/** What an interrupted command has left running there ends first. */
const PREAMBLE = `umask 022; cd /; PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
if command -v flock > /dev/null; then exec 9> /run/tend-install.lock; flock -w 780 9; fi`;

export interface SshOptions {
  sshConfig?: string;
  sshOption?: string[];
}

export class Remote {
  readonly destination: string;
  private readonly flags: string[];

  constructor(destination: string, { sshConfig, sshOption = [] }: SshOptions) {
    if (!/^[^-\s]\S*$/.test(destination)) {
      const remedy = "Write it as for ssh: HOST, USER@HOST or ssh://USER@HOST:PORT.";
      throw new Problem({ code: "Usage", message: `"${destination}" is not a host`, remedy });
    }
    this.destination = destination;
    // Of two values for an option, ssh takes the first.
    const options = [...sshOption, ...LIMITS].flatMap((option) => ["-o", option]);
    this.flags = [...(sshConfig === undefined ? [] : ["-F", sshConfig]), ...options, "-T"];
  }

  /** Returns what it printed. The script has `$SSH_CONNECTION` as `$1`. */
  run(goal: string, script: string, input?: Uint8Array | string): Promise<string> {
    const command = quote("sh", "-c", AS_ROOT, "sh", "sh", "-ec", `${PREAMBLE}\n${script}`, "sh");
    return this.ssh(goal, ["--", this.destination, command], input);
  }

  /** A new host refuses connections, and then the key, until it has set itself up. */
  async awaitLogin(): Promise<void> {
    const deadline = performance.now() + BOOT_PATIENCE_MS;
    for (let tries = 0; ; tries++) {
      try {
        await this.ssh("log in", ["--", this.destination, "true"]);
        return;
      } catch (error) {
        if (!BOOTING.test(messageOf(error)) || performance.now() > deadline) throw error;
        if (tries === 0)
          remark(`${this.destination}: waiting for it to boot (${messageOf(error)})`);
        await pause(Math.min(500 * 2 ** tries, LONGEST_PAUSE_MS));
      }
    }
  }

  /** The name or address at which ssh reaches it. */
  async hostName(): Promise<string | undefined> {
    const settings = await this.ssh("read the ssh config", ["-G", "--", this.destination]);
    return /^proxy(jump|command) /m.test(settings)
      ? undefined
      : /^hostname (\S+)$/m.exec(settings)?.[1];
  }

  private async ssh(
    goal: string,
    words: string[],
    input: Uint8Array | string = "",
  ): Promise<string> {
    const child = spawn("ssh", [...this.flags, ...words], { timeout: TIMEOUT_MS });
    const printed = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text: string) => {
        printed[stream] = (printed[stream] + text).slice(-CHARACTERS_KEPT);
      });
    }
    child.stdin.on("error", () => undefined).end(input);
    const [status] = (await once(child, "close").catch(refuseWithoutSsh)) as [number | null];
    if (status === 0) return printed.stdout;

    const reason = harmless(
      printed.stderr.replaceAll("\r", "").trim().split("\n").slice(-LINES_SHOWN).join("\n"),
    );
    throw new Problem({
      code: "Environment",
      message: `cannot ${goal} on ${this.destination}: ${reason || (status === null ? "it took too long" : `exit status ${status}`)}`,
      remedy: remedyFor(status, reason, this.destination),
    });
  }
}

function remedyFor(status: number | null, reason: string, destination: string): string {
  if (status === SSH_FAILED) return `See that "ssh ${destination}" works, and run this again.`;
  if (/\bsudo: /.test(reason))
    return "Log in as root, or as a user whom sudo asks for no password.";
  return "Mend that, and run this again: it goes on where it stopped.";
}

function refuseWithoutSsh(cause: unknown): never {
  if (systemCodeOf(cause) !== "ENOENT") throw cause;
  throw new Problem({
    code: "Environment",
    message: "there is no ssh on PATH",
    remedy: "Install OpenSSH's client.",
  });
}
