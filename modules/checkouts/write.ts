// Moves a checkout to a commit, or removes it.
import { join } from "node:path";
import { Problem } from "../../apis/problem.ts";
import type { Change, Host } from "../../engine/module/index.ts";
import { namesOnHost } from "../paths/kind.ts";
import { readPath } from "../paths/state.ts";
import { writePath } from "../paths/write.ts";
import type { Git, Remote } from "./git.ts";
import { gitIn, type Checkout } from "./state.ts";

export interface CheckoutOptions {
  remote: Remote;
  depth: number | undefined;
  submodules: boolean;
}

export async function checkOut(
  { id, before, after }: Change<Checkout> & { after: Checkout },
  host: Host,
  options: CheckoutOptions | undefined,
): Promise<void> {
  const { url, commit } = after;
  // A revert may go back to another repository, which these credentials are not meant for.
  const remote = options?.remote.url === url ? options.remote : { url };
  const git = gitIn(id, host, remote);
  const setOrigin = async (to: string): Promise<void> => {
    await git.say("config", "--", "remote.origin.url", to);
  };
  if (!before) await git.say("init", "--quiet");
  if (!before?.url) await git.say("remote", "add", "--", "origin", url);
  else if (before.url !== url) await setOrigin(url);

  const discards = before !== null && after.edited.length < before.edited.length;
  if (before?.commit !== commit || discards) {
    try {
      await obtain(git, commit, await depthFor(git, before, options?.depth));
      // Without a ref, git would in time delete the commit that a revert goes back to.
      if (before?.commit) await git.say("update-ref", "refs/tend/previous", before.commit);
      // A checkout with --force would overwrite untracked files too.
      if (discards) await git.say("reset", "--quiet", "--hard");
      await git.say("checkout", "--quiet", "--detach", "--no-overwrite-ignore", commit, "--");
    } catch (error) {
      if (before?.url && before.url !== url) await setOrigin(before.url);
      throw error;
    }
    await git.say("update-ref", "refs/tend/current", commit);
  }
  if (options?.submodules) {
    await git.say("submodule", "--quiet", "sync", "--recursive");
    const manner = discards ? ["--force"] : [];
    await git.say(
      "submodule",
      "--quiet",
      "update",
      "--init",
      "--recursive",
      "--checkout",
      ...manner,
    );
  }
}

/** A depth never cuts the history of a checkout that has all of it. */
async function depthFor(
  git: Git,
  before: Checkout | null,
  depth?: number,
): Promise<number | undefined> {
  if (!before?.commit) return depth;
  return (await git.say("rev-parse", "--is-shallow-repository")) === "true" ? depth : undefined;
}

async function obtain(git: Git, commit: string, depth: number | undefined): Promise<void> {
  const isHere = async (): Promise<boolean> =>
    (await git.ask("cat-file", "-e", `${commit}^{commit}`)) !== undefined;
  if (await isHere()) return;
  const fetch = ["fetch", "--quiet", "--no-recurse-submodules"];
  const wanted = depth === undefined ? ["origin"] : [`--depth=${depth}`, "origin", commit];
  await git.say(...fetch, ...wanted);
  // It may be on no branch, as a pull request is.
  if (!(await isHere())) await git.ask(...fetch, "origin", commit);
  if (await isHere()) return;
  throw new Problem({
    code: "StepFailed",
    message: `the repository has no commit ${commit}`,
    remedy: 'Push it, or correct "ref".',
  });
}

/** `.git` goes last, so that what a failure leaves is still known for a checkout. */
export async function empty(id: string, host: Host): Promise<void> {
  const names = namesOnHost(id).sort((a, b) => Number(a === ".git") - Number(b === ".git"));
  for (const path of names.map((name) => join(id, name))) {
    const before = readPath(path, { withContent: false });
    await writePath({ id: path, before, after: null }, host, {});
  }
}
