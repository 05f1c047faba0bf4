import { existsSync, readFileSync } from "node:fs";
import { writePrivateFile } from "../../apis/private-file.ts";
import { FORMAT, unknownFormat } from "../../engine/journal/folder.ts";

interface Restraints {
  isBudgeted: boolean;
  /** As `namespace/name`. */
  pausedTaskBooks: string[];
}

/** What restrains this node. It is on disk, since repair starts before the cluster is heard from. */
export class Standing {
  private readonly path: string;
  private restraints: Restraints = { isBudgeted: false, pausedTaskBooks: [] };

  constructor(path: string) {
    this.path = path;
    if (!existsSync(path)) return;
    const stored = JSON.parse(readFileSync(path, "utf8")) as {
      format: unknown;
      restraints: Restraints;
    };
    if (stored.format !== FORMAT) throw unknownFormat(path, stored.format);
    this.restraints = stored.restraints;
  }

  get isBudgeted(): boolean {
    return this.restraints.isBudgeted;
  }

  get pausedTaskBooks(): string[] {
    return this.restraints.pausedTaskBooks;
  }

  update({ isBudgeted, pausedTaskBooks }: Restraints): void {
    const restraints = { isBudgeted, pausedTaskBooks };
    if (JSON.stringify(restraints) === JSON.stringify(this.restraints)) return;
    this.restraints = restraints;
    writePrivateFile(this.path, JSON.stringify({ format: FORMAT, restraints }));
  }
}
