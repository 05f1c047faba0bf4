// The one place where git is run. simple-git's defaults are not safe to use, for the reasons below.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { refName, remoteUrl, simpleGit, type SimpleGit } from "simple-git";
import { MiB } from "../../apis/limits.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import { killMarked, MARK } from "../../engine/process/tree.ts";

export { refName, remoteUrl };

const DEFAULT_TIMEOUT_MS = 60_000;
const MOST_OUTPUT_BYTES = 128 * MiB;
const MOST_ERROR_BYTES = 16 * MiB;
const INHERITED = /^(?:PATH|(?:https?|all|no)_proxy)$/i;

export interface GitOptions {
  env?: Record<string, string>;
  input?: string;
  timeoutMs?: number;
  /** If its reason is a Problem, that is thrown. */
  signal?: AbortSignal;
}

/** git ended with a status other than 0. */
export class GitFailure extends Error {
  readonly status: number | null;
  readonly stdout: string;

  constructor(status: number | null, stdout: string, stderr: string) {
    super(stderr);
    this.status = status;
    this.stdout = stdout;
  }
}

/**
 * Runs one command on the repository `mirror` in a folder, and returns its output as bytes. git sees
 * the `config` beside that, and nothing of the system's or the user's.
 */
export async function runGit(
  folder: string,
  command: (git: Pick<SimpleGit, "cmd">) => Promise<string>,
  { env: own, input, timeoutMs = DEFAULT_TIMEOUT_MS, signal }: GitOptions = {},
): Promise<Buffer> {
  const mark = randomUUID();
  const env = { ...environmentIn(folder), ...own, [MARK]: mark };
  const ending = new AbortController();
  const end = (reason: unknown): void => {
    ending.abort(reason);
    // simple-git would signal git alone, and leave ssh or the HTTP helper running.
    killMarked(mark);
  };
  const cancel = (): void => end(signal?.reason instanceof Problem ? signal.reason : cancelled());
  const timer = setTimeout(() => end(tooSlow(timeoutMs)), timeoutMs);
  signal?.addEventListener("abort", cancel);
  if (signal?.aborted) cancel();

  let ended: { exitCode: number | null; stdOut: Buffer[]; stdErr: Buffer[] } | undefined;
  try {
    const git = simpleGit({
      baseDir: folder,
      strict: true,
      allowEnvironment: Object.keys(env),
      abort: ending.signal,
      input: () => input,
      // Otherwise output that comes 50 ms after the exit, as on a busy host, is dropped.
      completion: { onExit: false },
      // Its own verdict passes a failure that prints nothing, and its own result is text.
      errors: (_error, result) => {
        ended = { ...result, stdOut: result.stdOut.splice(0) };
        return undefined;
      },
    });
    git.env(env).outputHandler((_command, stdout, stderr) => {
      whenOver(stdout, MOST_OUTPUT_BYTES, () => end(tooMuch()));
      whenOver(stderr, MOST_ERROR_BYTES, () => end(tooMuch()));
    });
    await command(git);
  } catch (error) {
    // Its errors hold the whole command, so only their words are kept.
    throw new GitFailure(null, "", messageOf(error));
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", cancel);
  }

  ending.signal.throwIfAborted();
  const { exitCode = null, stdOut = [], stdErr = [] } = ended ?? {};
  if (exitCode === 0) return Buffer.concat(stdOut);
  if (exitCode !== null && exitCode < 0) throw noGit();
  throw new GitFailure(
    exitCode,
    Buffer.concat(stdOut).toString(),
    Buffer.concat(stdErr).toString(),
  );
}

function environmentIn(folder: string): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    HOME: folder,
    LC_ALL: "C",
    GIT_DIR: "mirror",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_GLOBAL: join(folder, "config"),
    GIT_ATTR_NOSYSTEM: "1",
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_TERMINAL_PROMPT: "0",
    GIT_ALLOW_PROTOCOL: "none",
  };
}

function whenOver(stream: NodeJS.ReadableStream, mostBytes: number, act: () => void): void {
  let bytes = 0;
  stream.on("data", (chunk: Buffer) => {
    if (bytes <= mostBytes && (bytes += chunk.length) > mostBytes) act();
  });
}

function cancelled(): Problem {
  return new Problem({ code: "Cancelled", message: "git was stopped", remedy: "Try again." });
}

function tooSlow(timeoutMs: number): Problem {
  const message = `git did not finish within ${formatDuration(timeoutMs)}`;
  return new Problem({
    code: "Timeout",
    message,
    remedy: "Check the git server, and the way to it.",
  });
}

function tooMuch(): Problem {
  const message = "git printed more than tend reads";
  return new Problem({ code: "LimitExceeded", message, remedy: "Use a smaller repository." });
}

function noGit(): Problem {
  const message = "git cannot be started on this control peer";
  return new Problem({ code: "Environment", message, remedy: "Install git on each control peer." });
}
