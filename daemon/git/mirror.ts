import { existsSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { MiB } from "../../apis/limits.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { Problem } from "../../apis/problem.ts";
import { ACCESS, accessTo, GIT_CONFIG, withAccessFiles, type Credentials } from "./access.ts";
import { GitFailure, remoteUrl, runGit } from "./command.ts";
import { fetchProblem, isDamage, localProblem } from "./failures.ts";

const FETCH_TIMEOUT_MS = 300_000;
const MOST_BYTES = 1024 * MiB;
const WEIGH_EVERY_MS = 1000;
const TIDY_EVERY_MS = 3_600_000;
const MOST_WAITING = 100;
const BRANCHES_AND_TAGS = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];

export interface Fetch {
  credentials: Credentials;
  /** One that is neither a branch nor a tag, such as `refs/pull/7/head`, is fetched only if named. */
  ref?: string;
  signal?: AbortSignal;
}

/** This peer's copy of a remote's branches and tags. It is only a cache, and is made anew if damaged. */
export class Mirror {
  readonly folder: string;
  private readonly url: string;
  private readonly mostBytes: number;
  private queue: Promise<unknown> = Promise.resolve();
  private waiting = 0;
  /** False until it has been cleared of what a git that was killed may have left. */
  private isClean = false;
  private tidiedAt = performance.now();

  constructor(folder: string, url: string, mostBytes = MOST_BYTES) {
    this.folder = folder;
    this.url = url;
    this.mostBytes = mostBytes;
  }

  fetch(fetch: Fetch): Promise<void> {
    return this.inTurn(async () => {
      try {
        await this.fetchOnce(fetch).catch(async (error: unknown) => {
          if (!isDamage(error)) throw error;
          await this.discard();
          await this.fetchOnce(fetch);
        });
      } catch (error) {
        this.isClean = false;
        throw error instanceof GitFailure
          ? fetchProblem(this.url, error, fetch.credentials)
          : error;
      }
      this.tidyIfDue();
    });
  }

  /** For work that writes in the folder. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.waiting >= MOST_WAITING) {
      const message = `too many are waiting to fetch ${this.url}`;
      return Promise.reject(new Problem({ code: "Conflict", message, remedy: "Try again." }));
    }
    this.waiting += 1;
    const turn = this.queue.then(work).finally(() => (this.waiting -= 1));
    this.queue = turn.catch(() => undefined);
    return turn;
  }

  private async fetchOnce({ credentials, ref = "", signal }: Fetch): Promise<void> {
    const { env, files } = accessTo(this.url, credentials);
    if (!this.isClean) await this.prepare();
    const other = /^refs\/(?!heads\/|tags\/)/.test(ref) ? [`+${ref}:${ref}`] : [];
    const refspecs = [...BRANCHES_AND_TAGS, ...other];

    const overflow = new AbortController();
    const weigh = async (): Promise<void> => {
      if ((await this.bytes()) > this.mostBytes) overflow.abort(this.tooLarge());
    };
    const scale = setInterval(() => void weigh(), WEIGH_EVERY_MS);
    const stop = signal ? AbortSignal.any([signal, overflow.signal]) : overflow.signal;
    try {
      await withAccessFiles(this.folder, files, () =>
        runGit(
          this.folder,
          // simple-git waits 50 ms longer for a command that prints nothing.
          (git) => git.cmd`fetch --verbose --prune --no-tags ${remoteUrl(this.url)} ${refspecs}`,
          { env, timeoutMs: FETCH_TIMEOUT_MS, signal: stop },
        ),
      );
    } finally {
      clearInterval(scale);
      if (overflow.signal.aborted) await this.discard();
    }
  }

  private async prepare(): Promise<void> {
    await rm(join(this.folder, ACCESS), { recursive: true, force: true });
    writePrivateFile(join(this.folder, "config"), GIT_CONFIG);
    const leftovers = (await this.files()).filter((it) => /\.lock$|\/tmp_\w+$/.test(it));
    await Promise.all(leftovers.map((path) => rm(path, { force: true })));
    if (!existsSync(join(this.folder, "mirror", "HEAD"))) {
      await runGit(this.folder, (git) => git.cmd`init --bare`).catch((error: unknown) => {
        throw localProblem(error);
      });
    }
    this.isClean = true;
  }

  private async discard(): Promise<void> {
    this.isClean = false;
    await rm(join(this.folder, "mirror"), { recursive: true, force: true });
  }

  /** After the caller has its answer, and with nothing lost if it fails. */
  private tidyIfDue(): void {
    if (performance.now() - this.tidiedAt < TIDY_EVERY_MS) return;
    this.tidiedAt = performance.now();
    const options = { timeoutMs: FETCH_TIMEOUT_MS };
    const tidy = (): Promise<unknown> => runGit(this.folder, (git) => git.cmd`gc --auto`, options);
    this.inTurn(tidy).catch(() => (this.isClean = false));
  }

  private async files(): Promise<string[]> {
    const root = join(this.folder, "mirror");
    const paths = await readdir(root, { recursive: true }).catch(() => []);
    return paths.map((path) => join(root, path));
  }

  private async bytes(): Promise<number> {
    const sizeOf = async (path: string): Promise<number> =>
      (await stat(path).catch(() => undefined))?.size ?? 0;
    const sizes = await Promise.all((await this.files()).map(sizeOf));
    return sizes.reduce((sum, size) => sum + size, 0);
  }

  private tooLarge(): Problem {
    return new Problem({
      code: "LimitExceeded",
      message: `${this.url} holds more than ${this.mostBytes / MiB} MiB`,
      remedy: "Keep manifests in a repository of their own, and have the nodes fetch large files.",
    });
  }
}
