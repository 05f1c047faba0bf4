// A database says what is installed. A manager knows what else can be had, and installs it.
import type { Host } from "../../engine/module/index.ts";
import type { Comparison } from "./versions.ts";

/** What later steps say of a change to packages that a plan cannot even name. */
export const UNFORESEEN = "depends on packages that a plan does not install";

export interface PackageState {
  version: string;
  isHeld: boolean;
  /** Whether its installation was begun and not finished. */
  isBroken: boolean;
}

export interface Database {
  name: "deb" | "rpm";
  /** These change with every transaction. */
  files: string[];
  compare: Comparison;
  /** The one spelling of a package's name. */
  idOf(name: string): string;
  read(ids: string[], host: Host): Promise<(PackageState | null)[]>;
  /** The ids of all that is installed. */
  list(host: Host): Promise<string[]>;
  inspect(file: string, host: Host): Promise<Release>;
  /** The other installed packages that cannot do without these. */
  dependents(ids: string[], host: Host): Promise<string[]>;
  /** Fails rather than remove a dependent too. */
  removeAlone(ids: string[], host: Host): Promise<void>;
  /** Says that they are wanted for their own sake, where the database can tell. */
  markManual?(ids: string[], host: Host): Promise<void>;
  /** Throws if the host lacks something that holds need. */
  requireHolds?(): void;
  hold(ids: string[], isHeld: boolean, host: Host): Promise<void>;
}

export interface Release {
  id: string;
  version: string;
}

/** What the repositories have under one name. */
export interface Offer {
  /** The version that would be installed if none were asked for. */
  candidate: string | undefined;
  versions: string[];
  /** If the name is virtual, the packages that stand for it. */
  providers: string[];
}

export interface Transaction {
  install: (Release & { file?: string; from?: PackageState | null })[];
  remove: string[];
  /** Whether one of these is held. */
  movesHeld: boolean;
  /** The default is the host's. */
  recommends?: boolean;
}

/** What a transaction does to one package. Without a version, it is removed. */
export interface Effect {
  id: string;
  version: string | undefined;
}

export type UpgradeScope = "all" | "security" | "full";

/** What a step asks of the manager in all that it does. One that has no such thing ignores it. */
export interface Manner {
  manager?: ManagerName;
  startServices?: boolean;
  unsigned?: boolean;
  release?: string;
  enableRepositories?: string[];
  disableRepositories?: string[];
  exclude?: string[];
  allowErasing?: boolean;
}

/** A manager's copy of what its repositories hold. */
export interface Lists {
  /** Without a `stamp`, its time of modification is that of the last refresh. */
  folder: string;
  /** A file of tend's that has that time, where the manager changes the folder at every use. */
  stamp?: string;
  /** Matches a name in the folder once anything has been fetched. */
  content: RegExp;
  /** The files, and the folders of files, that name the repositories. */
  sources: string[];
  /** Files in the folder without which they lack a repository that the step asks for. */
  needed?: string[];
}

export type ManagerName = "apt" | "dnf" | "packageKit";

/** Only `refresh`, `commit` and `upgrade` write anything. */
export interface Manager {
  name: ManagerName;
  database: Database;
  lists: Lists;
  refresh(host: Host): Promise<void>;
  /** One for each id, from the lists as they are. */
  offers(ids: string[], host: Host): Promise<Offer[]>;
  simulate(transaction: Transaction, host: Host): Promise<Effect[]>;
  /** Fails with the code `Expired` if it did nothing because the lists are out of date. */
  commit(transaction: Transaction, host: Host): Promise<void>;
  findUpgrades(scope: UpgradeScope, host: Host): Promise<Effect[]>;
  upgrade(scope: UpgradeScope, found: Effect[], host: Host): Promise<void>;
  /** The ids that the lists have for a name with wildcards, or with a version as rpm writes it. */
  search?(pattern: string, host: Host): Promise<string[]>;
  unneeded?: {
    find(host: Host): Promise<Effect[]>;
    remove(purge: boolean, host: Host): Promise<void>;
  };
}
