import { join } from "node:path";
import { digestOf } from "../../../apis/digest.ts";
import { Problem } from "../../../apis/problem.ts";
import type { Language } from "../../functions/languages.ts";
import { packageFolder } from "../../installation.ts";
import { KEYS } from "../../services/entries.ts";
import type { Bulletin } from "../services/bulletin.ts";
import type { Pantry } from "../services/pantry.ts";

/** The Runtimes that are in use, with this node's copies of their programs. */
export class Languages {
  all: Language[] = [];
  private readonly pantry: Pantry;

  constructor(bulletin: Bulletin, pantry: Pantry) {
    this.pantry = pantry;
    bulletin.follow((keys) => {
      if (keys.includes(KEYS.languages)) this.all = bulletin.read(KEYS.languages) ?? [];
    });
  }

  named(name: string): Language {
    const language = this.all.find((it) => it.name === name);
    if (language) return language;
    const message = `this node has yet to hear of the Runtime "${name}"`;
    throw new Problem({ code: "Unreachable", message, remedy: "It is tried again." });
  }

  /** Gives the folder in which its programs start. */
  async install({ files }: Language): Promise<string> {
    if (!files) return join(packageFolder(), "dist", "runtimes");
    const provisions = { uuid: uuidOf(files), files };
    await this.pantry.preload(provisions);
    return this.pantry.appFolderOf(provisions);
  }

  /** Instances that were started from an earlier copy may still read it, so only a new daemon does this. */
  tidy(): Promise<void> {
    return this.pantry.tidy((uuid) =>
      this.all.some(({ files }) => files && uuidOf(files) === uuid),
    );
  }
}

function uuidOf(files: object): string {
  return digestOf(JSON.stringify(files)).slice(0, 32);
}
