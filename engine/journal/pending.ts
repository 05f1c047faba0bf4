import { existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { digestOf } from "../../apis/digest.ts";
import { syncFolder, writePrivateFile } from "../../apis/private-file.ts";
import { Problem, systemCodeOf } from "../../apis/problem.ts";
import { FORMAT, journalFolder, makePrivate, unknownFormat } from "./folder.ts";

/**
 * The handlers that a TaskBook is owed. They are a file beside the database because every run
 * needs them, plans too, and even a reader of LMDB writes to its lock file.
 */
export class PendingFile {
  private readonly taskBook: string;
  private readonly path: string;

  constructor(stateFolder: string, taskBook: string) {
    this.taskBook = taskBook;
    this.path = join(journalFolder(stateFolder), `pending-${digestOf(this.taskBook)}.json`);
  }

  read(): string[] {
    if (!existsSync(this.path)) return [];
    let stored: { format: unknown; handlers: string[] };
    try {
      stored = JSON.parse(readFileSync(this.path, "utf8")) as typeof stored;
    } catch (cause) {
      // A run beside this plan has just finished its handlers.
      if (systemCodeOf(cause) === "ENOENT") return [];
      throw new Problem({
        code: "Environment",
        message: `cannot read the pending handlers of ${this.taskBook} from ${this.path}`,
        remedy: "Remove that file, and restart by hand what those handlers would have.",
        cause,
      });
    }
    if (stored.format !== FORMAT) throw unknownFormat(this.path, stored.format);
    return stored.handlers;
  }

  write(handlers: string[]): void {
    const folder = dirname(this.path);
    makePrivate(folder);
    if (handlers.length > 0) {
      const { taskBook } = this;
      writePrivateFile(this.path, JSON.stringify({ format: FORMAT, taskBook, handlers }));
    } else {
      rmSync(this.path, { force: true });
      syncFolder(folder);
    }
  }
}
