// Moves a checkout to a commit, or removes it.
import { join } from "node:path";
import { Problem } from "../../apis/problem.ts";
import type { Change, Host } from "../../engine/module/index.ts";
import { namesOnHost } from "../paths/kind.ts";
import { readPath } from "../paths/state.ts";
import { writePath } from "../paths/write.ts";
import { joinBranch } from "./branch.ts";
import type { Git, Remote } from "./git.ts";
import { gitIn, type Checkout } from "./state.ts";

export interface CheckoutOptions {
  remote: Remote;
  depth: number | undefined;
  submodules: boolean;
  /** The step's `ref`, if the checkout is to be on that branch. */
  branch?: string;
}

const CHECK_OUT = ["checkout", "--quiet", "--detach", "--no-overwrite-ignore"];
const SYNC_SUBMODULES = ["submodule", "--quiet", "sync", "--recursive"];
const UPDATE_SUBMODULES = ["submodule", "--quiet", "update", "--recursive", "--checkout"];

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
      await requireCommit(git, commit);
      // Without a ref, git would in time delete the commit that a revert goes back to.
      if (before?.commit) await git.say("update-ref", "refs/tend/previous", before.commit);
      // A checkout with --force would overwrite untracked files too.
      if (discards) await git.say("reset", "--quiet", "--hard");
      await git.say(...CHECK_OUT, commit, "--");
    } catch (error) {
      if (before?.url && before.url !== url) await setOrigin(before.url);
      throw error;
    }
    if (options?.branch && remote === options.remote) await joinBranch(git, options.branch, commit);
    await git.say("update-ref", "refs/tend/current", commit);
  }
  if (!options?.submodules) return;
  try {
    await updateSubmodules(git, discards ? ["--force"] : []);
  } catch (error) {
    // Otherwise the next run would take the submodules that stayed behind for local changes.
    if (before?.commit && before.commit !== commit) {
      if (before.url && before.url !== url) await setOrigin(before.url);
      await moveBack(git, before.commit);
    }
    throw error;
  }
}

async function updateSubmodules(git: Git, manner: string[]): Promise<void> {
  await git.say(...SYNC_SUBMODULES);
  await git.say(...UPDATE_SUBMODULES, "--init", ...manner);
}

/** As far as it can, since the failure to report is the one that led here. */
async function moveBack(git: Git, commit: string): Promise<void> {
  if ((await git.ask(...CHECK_OUT, commit, "--")) === undefined) return;
  await git.ask("update-ref", "refs/tend/current", commit);
  await git.ask(...SYNC_SUBMODULES);
  await git.ask(...UPDATE_SUBMODULES, "--no-fetch");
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

/** git would check out a tag's commit, whose hash no later run would find to be the one wanted. */
async function requireCommit(git: Git, hash: string): Promise<void> {
  const commit = await git.say("rev-parse", "--verify", `${hash}^{commit}`);
  if (commit === hash) return;
  throw new Problem({
    code: "InvalidValue",
    message: `${hash} is a tag, not a commit`,
    remedy: `As "ref", give the tag's name, or its commit: ${commit}.`,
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
