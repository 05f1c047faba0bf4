// Which of a commit's files are needed to read a path. Links are followed here, and not on disk.
import { MiB } from "../../apis/limits.ts";
import { Problem } from "../../apis/problem.ts";

export const LINK = "120000";
export const SUBMODULE = "160000";
export const EXECUTABLE = "100755";

const MOST_FILES = 100_000;
const MOST_BYTES = 256 * MiB;
const MOST_LINKS_FOLLOWED = 40;

export interface Entry {
  path: string;
  mode: string;
  blob: string;
  bytes: number;
}

/** Reads what `ls-tree -r -l -z` prints. */
export function parseTree(listing: string): Entry[] {
  const lines = listing.split("\0").slice(0, -1);
  return lines.map((line) => {
    const tab = line.indexOf("\t");
    const [mode = "", , blob = "", size] = line.slice(0, tab).split(/ +/);
    const path = line.slice(tab + 1);
    if (/(?:^|\/)(?:\.{0,2}|\.git)(?:\/|$)/i.test(path)) {
      const message = `the commit has a file with the forbidden name ${JSON.stringify(path)}`;
      throw new Problem({ code: "Refused", message, remedy: "Remove it from the repository." });
    }
    return { path, mode, blob, bytes: Number(size) || 0 };
  });
}

/**
 * All under a path, and all that links there lead to or through. `links` gives each link's target by
 * its path. Throws if one of those leads out of the repository.
 */
export function entriesFor(
  path: string,
  entries: readonly Entry[],
  links: ReadonlyMap<string, string>,
): Entry[] {
  const passed = new Set<string>();
  const roots = new Set([follow(path, links, passed)]);
  const isNeeded = (other: string): boolean => {
    for (let end = other.length; end > 0; end = other.lastIndexOf("/", end - 1)) {
      if (roots.has(other.slice(0, end))) return true;
    }
    return roots.has("") || passed.has(other);
  };

  const open = new Set(links.keys());
  for (let before = Infinity; open.size < before;) {
    before = open.size;
    for (const link of [...open].filter(isNeeded)) {
      open.delete(link);
      roots.add(follow(link, links, passed));
    }
  }

  const needed = entries.filter((entry) => isNeeded(entry.path));
  const bytes = needed.reduce((sum, entry) => sum + entry.bytes, 0);
  if (needed.length <= MOST_FILES && bytes <= MOST_BYTES) return needed;
  throw new Problem({
    code: "LimitExceeded",
    message: `"${path}" holds more than ${MOST_FILES} files or ${MOST_BYTES / MiB} MiB`,
    remedy: "Name a smaller folder, and have the nodes fetch large files.",
  });
}

/** Where the kernel would arrive. The top is the empty path. */
function follow(path: string, links: ReadonlyMap<string, string>, passed: Set<string>): string {
  const ahead = path.split("/");
  const behind: string[] = [];
  const followed: string[] = [];
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === "" || name === ".") continue;
    if (name === "..") {
      if (behind.pop() === undefined)
        throw badLink(followed.at(-1) ?? path, "out of the repository");
      continue;
    }
    const here = [...behind, name].join("/");
    const target = links.get(here);
    if (target === undefined) {
      behind.push(name);
      continue;
    }
    if (target.startsWith("/")) throw badLink(here, "out of the repository");
    if (followed.push(here) > MOST_LINKS_FOLLOWED) throw badLink(here, "round in a circle");
    passed.add(here);
    ahead.unshift(...target.split("/"));
  }
  return behind.join("/");
}

function badLink(file: string, where: string): Problem {
  return new Problem({
    code: "Refused",
    at: { file, line: 1, column: 1 },
    message: `this link leads ${where}`,
    remedy: "Remove it, or point it at a file in the repository by a relative path.",
  });
}
