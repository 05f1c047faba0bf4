import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../apis/digest.ts";
import { MiB } from "../../apis/limits.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import { FORMAT, journalFolder } from "../journal/folder.ts";

/** Of those that the latest run has not met. */
const KEPT = { texts: 100, characters: MiB };
const SUFFIX = ".json";
const FORGOTTEN_AFTER_MS = 30 * 24 * 3_600_000;

/** `declared` come from Secrets, `values` from secret steps, and `contents` are what those wrote. */
export type Shelf = "declared" | "values" | "contents";

/**
 * The secrets that a TaskBook's runs have met on this host, in files beside the journal. They are
 * still in its files and handlers when a later run, a repair or a revert comes to speak of those.
 */
export class SecretMemory {
  private readonly folder: string;
  private readonly taskBook: string;
  private readonly isReadOnly: boolean;
  private readonly known = new Map<string, string[]>();

  constructor(stateFolder: string, taskBook: string, { isReadOnly }: { isReadOnly: boolean }) {
    this.folder = folderIn(stateFolder);
    this.taskBook = taskBook;
    this.isReadOnly = isReadOnly;
  }

  /** Newest first. */
  own(shelf: Shelf): string[] {
    return this.read(this.nameOf(shelf));
  }

  /** Those of all the host's TaskBooks. */
  all(shelf: Shelf): string[] {
    const names = unlessOutOfReach(() => readdirSync(this.folder)) ?? [];
    const ending = `.${shelf}${SUFFIX}`;
    return names.filter((name) => name.endsWith(ending)).flatMap((name) => this.read(name));
  }

  /** Durable when it returns. It writes only if one of them is new. */
  keep(shelf: Shelf, current: ReadonlySet<string>): void {
    const stored = new Set(this.own(shelf));
    if (this.isReadOnly || [...current].every((text) => stored.has(text))) return;
    let room = KEPT.characters;
    const earlier = [...stored].filter((text) => !current.has(text) && (room -= text.length) >= 0);
    const [name, texts] = [this.nameOf(shelf), [...current, ...earlier.slice(0, KEPT.texts)]];
    this.known.set(name, texts);
    try {
      writePrivateFile(join(this.folder, name), JSON.stringify({ format: FORMAT, texts }));
    } catch (cause) {
      throw new Problem({
        code: "Environment",
        message: `cannot record what is to be hidden in ${this.folder}: ${messageOf(cause)}`,
        remedy: "Make sure that this user can write there, and that the disk has room.",
        cause,
      });
    }
  }

  private nameOf(shelf: Shelf): string {
    return `${digestOf(this.taskBook)}.${shelf}${SUFFIX}`;
  }

  private read(name: string): string[] {
    const known = this.known.get(name);
    if (known) return known;
    const path = join(this.folder, name);
    const stored = unlessOutOfReach(
      () => JSON.parse(readFileSync(path, "utf8")) as { format: unknown; texts: string[] },
    );
    const texts = stored?.format === FORMAT ? stored.texts : [];
    this.known.set(name, texts);
    return texts;
  }
}

/** Removes what was last added to a month ago, unless its TaskBook is among those that may need it. */
export function forgetOldSecrets(stateFolder: string, inUse: () => string[]): void {
  const folder = folderIn(stateFolder);
  const isOld = (name: string): boolean =>
    Date.now() - statSync(join(folder, name)).mtimeMs > FORGOTTEN_AFTER_MS;
  const old = unlessOutOfReach(() => readdirSync(folder).filter(isOld)) ?? [];
  const kept = new Set(old.length > 0 ? inUse().map((taskBook) => digestOf(taskBook)) : []);
  for (const name of old) {
    if (!kept.has(name.replace(/\..*/, ""))) rmSync(join(folder, name), { force: true });
  }
}

function folderIn(stateFolder: string): string {
  return join(journalFolder(stateFolder), "secrets");
}

/** Hiding is part of every report, also of the one that says what is wrong with this folder. */
function unlessOutOfReach<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
