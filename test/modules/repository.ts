import { execFileSync } from "node:child_process";
import { temporaryFolder, writeFiles } from "../support/temporary.ts";

const IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];

export function git(folder: string, ...words: string[]) {
  const options = { cwd: folder, encoding: "utf8", stdio: "pipe" } as const;
  return execFileSync("git", [...IDENTITY, ...words], options).trim();
}

export function commit(folder: string, files: Record<string, string>) {
  writeFiles(folder, files);
  git(folder, "add", "--all", "--force");
  git(folder, "commit", "--message", "A change");
  return git(folder, "rev-parse", "HEAD");
}

/** Its `main` has two commits, of which the first is tagged `v1`. */
export function repository() {
  const url = temporaryFolder();
  git(url, "init", "--initial-branch=main");
  const first = commit(url, { f: "1", g: "g", ".gitignore": "*.log\n" });
  git(url, "tag", "--annotate", "--message=One", "v1");
  return { url, first, second: commit(url, { f: "2" }) };
}
