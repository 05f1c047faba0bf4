// One file for each TaskBook. Not in the journal's database, since plans and repair read them too.
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { digestOf } from "../../apis/digest.ts";
import { syncFolder, writePrivateFile } from "../../apis/private-file.ts";
import { asProblem, messageOf, Problem, systemCodeOf } from "../../apis/problem.ts";
import type { Contents } from "../journal/contents.ts";
import { FORMAT, recordsFolder, unknownFormat } from "../journal/folder.ts";
import type { BookRecord } from "./model.ts";
import { isSame } from "./same.ts";

const SUFFIX = ".record";

interface Stored {
  format: unknown;
  record: BookRecord;
  /** The contents that it names. */
  digests: string[];
}

/** The wishes and states in what it returns are stowed: `Contents.fetch` makes them whole. */
export class Records {
  readonly folder: string;
  private readonly contents: Contents;
  private readonly known = new Map<string, { stamp: string; stored: Stored }>();

  constructor(stateFolder: string, contents: Contents) {
    this.folder = recordsFolder(stateFolder);
    this.contents = contents;
  }

  read(taskBook: string): BookRecord | undefined {
    return this.load(this.pathOf(taskBook))?.record;
  }

  /** One that cannot be read holds up only its own TaskBook. */
  all(onProblem: (problem: Problem) => void = () => undefined): BookRecord[] {
    return this.paths()
      .flatMap((path) => {
        try {
          return this.load(path)?.record ?? [];
        } catch (error) {
          onProblem(asProblem(error));
          return [];
        }
      })
      .sort((a, b) => a.taskBook.localeCompare(b.taskBook));
  }

  /** Undefined if a record cannot be read, and so might name any content. */
  digests(): string[] | undefined {
    try {
      return this.paths().flatMap((path) => this.load(path)?.digests ?? []);
    } catch {
      return undefined;
    }
  }

  /** Durable when it returns. A record that says what the stored one does is not written. */
  write(record: BookRecord): void {
    const { taskBook, stakes, reactions, heldOff } = record;
    const path = this.pathOf(taskBook);
    try {
      if (stakes.length + reactions.length === 0 && !heldOff) return this.remove(taskBook);
      const digests = new Set<string>();
      const stowed = this.contents.stow(record, digests);
      if (isSame(this.read(taskBook), stowed)) return;
      writePrivateFile(path, serialize({ format: FORMAT, record: stowed, digests: [...digests] }));
    } catch (cause) {
      if (cause instanceof Problem) throw cause;
      throw new Problem({
        code: "Environment",
        message: `cannot record what ${taskBook} manages in ${this.folder}: ${messageOf(cause)}`,
        remedy: "Make sure that this user can write there, and that the disk has room.",
        cause,
      });
    }
  }

  remove(taskBook: string): void {
    const path = this.pathOf(taskBook);
    this.known.delete(path);
    if (!existsSync(path)) return;
    rmSync(path);
    syncFolder(this.folder);
  }

  private pathOf(taskBook: string): string {
    return join(this.folder, digestOf(taskBook) + SUFFIX);
  }

  private paths(): string[] {
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    return names.filter((name) => name.endsWith(SUFFIX)).map((name) => join(this.folder, name));
  }

  private load(path: string): Stored | undefined {
    try {
      const { ino, mtimeMs, size } = statSync(path);
      const stamp = `${ino} ${mtimeMs} ${size}`;
      const known = this.known.get(path);
      if (known?.stamp === stamp) return known.stored;

      const stored = deserialize(readFileSync(path)) as Stored;
      if (stored.format !== FORMAT) throw unknownFormat(path, stored.format);
      this.known.set(path, { stamp, stored });
      return stored;
    } catch (cause) {
      this.known.delete(path);
      if (cause instanceof Problem) throw cause;
      const code = systemCodeOf(cause);
      if (code === "ENOENT" || code === "ENOTDIR") return undefined;
      throw unreadable(path, cause);
    }
  }
}

function unreadable(path: string, cause: unknown): Problem {
  return new Problem({
    code: "Environment",
    message: `cannot read ${path}, the record of what a TaskBook manages: ${messageOf(cause)}`,
    remedy:
      systemCodeOf(cause) === "EACCES"
        ? "Run tend as the user who owns it."
        : "Remove that file. The next run records anew, but not what was there before.",
    cause,
  });
}
