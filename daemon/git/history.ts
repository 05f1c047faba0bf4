// Questions about the commits in a mirror.
import { Problem } from "../../apis/problem.ts";
import { GitFailure, refName, runGit } from "./command.ts";
import { localProblem } from "./failures.ts";

const FULL_COMMIT = /^[\da-f]{40}$/;
const ABBREVIATED_COMMIT = /^[\da-f]{7,40}$/i;
const LONGEST_SUBJECT = 200;

export interface Tip {
  commit: string;
  isBranch: boolean;
}

/** git would let a tag stand in for the branch of its name, and tags are seldom protected. */
export async function tipOf(folder: string, ref: string): Promise<Tip | undefined> {
  const named = ref.startsWith("refs/") ? [ref] : [`refs/heads/${ref}`, `refs/tags/${ref}`];
  const names = FULL_COMMIT.test(ref)
    ? [ref]
    : [...named, ...(ABBREVIATED_COMMIT.test(ref) ? [ref] : [])];
  const input = names.map((name) => `${name}^{commit}\n`).join("");
  const lines = await ask(folder, (git) => git.cmd`cat-file --batch-check=%(objectname)`, input);
  const index = lines.findIndex((line) => FULL_COMMIT.test(line));
  const [commit, name = ""] = [lines[index], names[index]];
  return commit === undefined ? undefined : { commit, isBranch: name.startsWith("refs/heads/") };
}

/** The last that were committed to come first. */
export async function latestBranches(folder: string): Promise<string[]> {
  const names = await ask(
    folder,
    (git) =>
      git.cmd`for-each-ref --count=5 --sort=-committerdate --format=%(refname:lstrip=2) refs/heads`,
  );
  return names.filter((name) => name !== "");
}

export async function subjectOf(folder: string, commit: string): Promise<string> {
  const [subject = ""] = await ask(folder, (git) => git.cmd`log -1 --format=%s ${refName(commit)}`);
  return subject.slice(0, LONGEST_SUBJECT);
}

/** False also if the mirror has never had the earlier one, since it has all of the later's history. */
export async function isAncestor(folder: string, earlier: string, later: string): Promise<boolean> {
  try {
    const left = await runGit(folder, (git) => git.cmd`rev-list --count ${later}..${earlier}`);
    return left.toString().trim() === "0";
  } catch (error) {
    if (error instanceof GitFailure && /Invalid revision range/.test(error.message)) return false;
    throw localProblem(error);
  }
}

/** The tree that merging one commit into another would give. */
export async function mergeOf(folder: string, base: string, head: string): Promise<string> {
  if (await isAncestor(folder, base, head)) return head;
  try {
    const output = await runGit(
      folder,
      (git) => git.cmd`merge-tree --write-tree --name-only --no-messages ${base} ${head}`,
    );
    return output.toString().trim();
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    const [, ...conflicts] = error.stdout.trim().split("\n");
    const reason =
      conflicts.length > 0
        ? `they conflict in ${conflicts.slice(0, 10).join(", ")}`
        : "they have no history in common, or this peer's git is older than 2.38";
    throw new Problem({
      code: "Refused",
      message: `this ref cannot be merged into the Repository's: ${reason}`,
      remedy: "Rebase it, or plan it as it is with --no-merge.",
    });
  }
}

async function ask(
  folder: string,
  command: Parameters<typeof runGit>[1],
  input?: string,
): Promise<string[]> {
  try {
    return (await runGit(folder, command, { input })).toString().split("\n");
  } catch (error) {
    throw localProblem(error);
  }
}
