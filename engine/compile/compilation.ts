import type { Location } from "../../apis/problem.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { Value } from "../../apis/values/value.ts";
import type { Read } from "../job.ts";
import type { ModuleSet } from "../module/module-set.ts";
import type { BookFiles, Folder } from "./files.ts";
import type { HandlerNames } from "./handler-names.ts";
import type { Step } from "./model.ts";
import type { OwnModules } from "./own-modules.ts";
import type { Problems } from "./problems.ts";

/** What the file that a step names is used as. */
export type FileUse = "template" | "source" | "include" | "handlers" | "loadVars";

export const FOLDERS: Record<FileUse, Folder> = {
  template: "templates",
  source: "files",
  include: "steps",
  handlers: "steps",
  loadVars: "vars",
};

/** What compiling the steps of one file needs. */
export interface Compilation {
  modules: ModuleSet;
  ownModules: OwnModules;
  problems: Problems;
  names: HandlerNames;
  /** How many of its groups so far have each `validate`. */
  validations: Map<string, number>;
  /** How many of its steps so far have each identity. */
  identities: Map<string, number>;
  /** As the steps of that file see them. */
  files: BookFiles;
  /** The files that compiling has looked for. */
  reads: Set<Read>;
  /** Has a file checked too. If little says that it is meant, its faults only warn. */
  note(use: FileUse, found: string, isGuess: boolean): void;
  /** Has the files that a path may name checked too, and returns them. */
  refer(use: FileUse, path: string, isTemplate: boolean, at: Location | undefined): string[];
  /** Checks that a folder of files is there. */
  referToFolder(path: string, at: Location | undefined): void;
  compileStep(written: Sourced, otherFields?: readonly string[]): Step | undefined;
  compileSteps(written: Sourced | undefined): Step[];
}

/** A map that stands where `whole` does, of entries that keep their own places. */
export function regrouped(entries: [string, Sourced][], whole: Sourced): Sourced {
  const value = new Map<string, Value>(entries.map(([key, part]) => [key, part.value]));
  if (!whole.source) return new Sourced(value);

  const { file, positions } = whole.source;
  const parts = entries.flatMap(([, { source, keyAt }]) => {
    const own = source?.positions ?? positions;
    return [keyAt ? [keyAt.line, keyAt.column] : own, own];
  });
  const source = { file, positions: [positions[0], positions[1], ...parts] as typeof positions };
  return new Sourced(value, source, whole.keyAt);
}

/** The entries of a map that have a value. */
export function givenIn(written: Sourced): Map<string, Sourced> {
  return new Map(written.entries().filter(([, part]) => part.value !== null));
}
