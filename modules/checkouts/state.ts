// What is in a checkout. Reading it writes nothing, and never reaches the network.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { Problem } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import { lookPlanned } from "../paths/kind.ts";
import { isEmptyDirectory } from "../paths/locate.ts";
import { wrongType } from "../paths/state.ts";
import { Git, type Remote } from "./git.ts";
import { shownAddress } from "./remote.ts";

export interface Checkout {
  url: string;
  /** Empty if a clone was cut off. */
  commit: string;
  /** The tracked files that differ from the commit. */
  edited: string[];
  /** Whether the commit was made here, and is on no branch. */
  isAdrift: boolean;
  lacksSubmodules: boolean;
}

export async function readCheckout(id: string, host: Host): Promise<Checkout | null> {
  const directory = lookPlanned(id, host);
  if (!directory) return null;
  if (directory.type !== "directory") throw wrongType(id, directory, "directory");
  if (!lookPlanned(join(id, ".git"), host)) {
    if (isEmptyDirectory(id, host)) return null;
    throw new Problem({
      code: "Refused",
      message: `${id} is not a git checkout, and is not empty`,
      remedy: "Correct the path, or move what is there out of the way.",
    });
  }

  const git = gitIn(id, host);
  const status = await git.say(
    ...["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"],
    ...["--untracked-files=no", "--ignore-submodules=untracked"],
  );
  const records = status.split("\0");
  const commit = records.map((it) => /^# branch\.oid (\w+)$/.exec(it)?.[1]).find(Boolean) ?? "";
  const edited = records.flatMap(
    (it) => /^(?:1(?: \S+){7}|u(?: \S+){9}) (.*)/s.exec(it)?.[1] ?? [],
  );
  const url = shownAddress((await git.ask("config", "--get", "remote.origin.url")) ?? "");
  const isDetached = records.includes("# branch.head (detached)");
  const isAdrift =
    isDetached && (await git.say("for-each-ref", "--count=1", "--contains=HEAD")) === "";
  const hasSubmodules = lookPlanned(join(id, ".gitmodules"), host) !== null;
  const submodules = hasSubmodules ? await git.ask("submodule", "status", "--recursive") : "";
  return { url, commit, edited, isAdrift, lacksSubmodules: /^-/m.test(submodules ?? "") };
}

/** A checkout's configuration can run programs, so git runs as its owner and never as more. */
export function gitIn(directory: string, host: Host, remote?: Remote): Git {
  return new Git({ directory, uid: lstatSync(directory).uid, remote }, host);
}

/** What moving to another commit would lose, if anything. */
export function changesIn({ edited, isAdrift }: Checkout): string | undefined {
  if (isAdrift) return "commits that are on no branch";
  return edited.length > 0 ? `local changes to ${firstOf(edited)}` : undefined;
}

/** What removing it would lose, if anything. */
export async function workIn(
  id: string,
  checkout: Checkout,
  host: Host,
): Promise<string | undefined> {
  const changes = changesIn(checkout);
  if (changes !== undefined) return changes;
  const git = gitIn(id, host);
  const others = await git.say("ls-files", "-z", "--others", "--directory", "--no-empty-directory");
  if (others !== "")
    return `files that git does not track: ${firstOf(others.split("\0").slice(0, -1))}`;
  if (await git.say("status", "--porcelain", "--ignore-submodules=none"))
    return "files in a submodule";
  const own = ["--branches", "--glob=refs/stash*", "--not", "--remotes"];
  return (await git.say("rev-list", "--max-count=1", ...own))
    ? "commits or stashes of its own"
    : undefined;
}

function firstOf([first = "", ...others]: string[]): string {
  return others.length > 0 ? `${first} and ${others.length} more` : first;
}
