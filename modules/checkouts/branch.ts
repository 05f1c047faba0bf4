// Puts a checkout on the branch that it follows, for programs that expect one.
import type { Git } from "./git.ts";

/** A branch that has commits of its own is never moved: the checkout then stays on none. */
export async function joinBranch(git: Git, ref: string, commit: string): Promise<void> {
  const branch = await branchOf(git, ref);
  if (branch === undefined) return;
  const [own, tracked] = [`refs/heads/${branch}`, `refs/remotes/origin/${branch}`];
  // What tend put there last may have been rewritten since, and is nobody's work.
  const known = ["--ignore-missing", "--not", commit, "--remotes", "refs/tend/current"];
  if (await git.ask("rev-list", "--max-count=1", own, ...known, "--")) return;

  await git.say("update-ref", tracked, commit);
  await git.say("update-ref", own, commit);
  await git.say("symbolic-ref", "HEAD", own);
  await git.say("config", "--", `branch.${branch}.remote`, "origin");
  await git.say("config", "--", `branch.${branch}.merge`, own);
}

/** Undefined for a tag or a hash. */
async function branchOf(git: Git, ref: string): Promise<string | undefined> {
  if (/^[\da-f]{40,}$/.test(ref)) return undefined;
  const name = ref === "HEAD" ? ref : `refs/heads/${ref}`;
  const listed = await git.say("ls-remote", "--symref", "origin", name);
  return /(?:^ref: |\t)refs\/heads\/(\S+)/.exec(listed)?.[1];
}
