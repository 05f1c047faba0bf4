// While a program changes a state, it lies in a private folder on the node's disk, and not in
// memory: after a power cut it is the only record of what has been made.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { writePrivateFile } from "../../apis/private-file.ts";
import { FORMAT, unknownFormat } from "../journal/folder.ts";

const NOTE = "note.json";

export interface Note {
  namespace: string;
  name: string;
  /** The lock under which it was made. */
  turn: string;
  run: string;
}

export class WorkingCopy {
  readonly note: Note;
  readonly path: string;
  private readonly folder: string;

  private constructor(stateFolder: string, note: Note) {
    this.note = note;
    this.folder = join(folderIn(stateFolder), note.turn);
    this.path = join(this.folder, "terraform.tfstate");
  }

  static make(stateFolder: string, note: Note, content: string | undefined): WorkingCopy {
    const copy = new WorkingCopy(stateFolder, note);
    writePrivateFile(join(copy.folder, NOTE), JSON.stringify({ format: FORMAT, note }));
    writePrivateFile(copy.path, content ?? "");
    return copy;
  }

  static all(stateFolder: string): WorkingCopy[] {
    const folder = folderIn(stateFolder);
    return (existsSync(folder) ? readdirSync(folder) : []).flatMap((turn) => {
      const path = join(folder, turn, NOTE);
      if (!existsSync(path)) return [];
      const stored = JSON.parse(readFileSync(path, "utf8")) as { format: unknown; note: Note };
      if (stored.format !== FORMAT) throw unknownFormat(path, stored.format);
      return [new WorkingCopy(stateFolder, stored.note)];
    });
  }

  get exists(): boolean {
    return existsSync(join(this.folder, NOTE));
  }

  /** Empty if there is no state yet. */
  read(): string {
    return existsSync(this.path) ? readFileSync(this.path, "utf8") : "";
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Leaves the state to an operator. No run takes it up again. */
  setAside(): void {
    rmSync(join(this.folder, NOTE), { force: true });
  }
}

function folderIn(stateFolder: string): string {
  return resolve(stateFolder, "opentofu", "working");
}
