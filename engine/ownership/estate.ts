import { Contents } from "../journal/contents.ts";
import { Journal } from "../journal/journal.ts";
import type { ModuleSet } from "../module/module-set.ts";
import { forgetOldSecrets } from "../secrets/memory.ts";
import { Catalog } from "./catalog.ts";
import { Records } from "./records.ts";

export interface EngineSettings {
  modules: ModuleSet;
  stateFolder: string;
}

/** All that tend keeps about one host. Nothing is opened or made until it is needed. */
export class Estate {
  readonly stateFolder: string;
  readonly catalog: Catalog;
  readonly records: Records;
  readonly journal: Journal;

  constructor({ modules, stateFolder }: EngineSettings) {
    const contents = new Contents(stateFolder);
    this.stateFolder = stateFolder;
    this.catalog = new Catalog(modules, contents);
    this.records = new Records(stateFolder, contents);
    this.journal = new Journal(stateFolder);
  }

  /** Removes the contents and secrets that nothing needs. Only the journal's writer may, between runs. */
  tidy(): void {
    const { contents } = this.catalog;
    const recorded = contents.hasGrown ? this.records.digests() : undefined;
    if (recorded) contents.sweep(new Set([...recorded, ...this.journal.digests()]));
    forgetOldSecrets(this.stateFolder, () =>
      [...this.records.all(), ...this.journal.runs()].map(({ taskBook }) => taskBook),
    );
  }
}
