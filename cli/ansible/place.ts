// Where a task stands in the project, and what it has from the plays and blocks around it.
import type { Location } from "../../apis/problem.ts";
import type { Sourced } from "../../apis/values/source.ts";
import type { Contents } from "./contents.ts";
import type { Importing, Site } from "./importing.ts";
import type { Inventory } from "./inventory/index.ts";
import type { Step } from "./modules/converter.ts";
import type { Container } from "./remarks.ts";

/**
 * What some play or block of the project does. A file is converted once for all who include it, so
 * it must allow for any of them. The first pass finds these.
 */
export type Trait =
  | "become"
  | "alwaysBecome"
  | "otherUser"
  | "remotePlay"
  | "serial"
  | "rescue"
  | "readsFailureLater";

export interface Project {
  importing: Importing;
  inventory: Inventory;
  traits: Set<Trait>;
  /** No file outside it, or outside a role, is taken. */
  root: string;
  rolePaths: string[];
  /** Whether only a role is imported, whose variables anyone may give other values. */
  isRoleAlone: boolean;
  /** Ansible's file for each path of the output. */
  sources: Map<string, string>;
  /** By the path of their output, the files of tasks or variables that have been converted. */
  converted: Map<string, Contents>;
  /** By their real folders. */
  roles: Map<string, Role>;
  /** The roles that `roles` and `dependencies` name, and from the first pass those named twice. */
  listedRoles: Set<string>;
  repeatedRoles: Set<string>;
  /** For each step, how to make one of it that fails with a reason. */
  retreats: WeakMap<Step, (reason: string) => void>;
  /** Where each step and each TaskBook was written. */
  origins: WeakMap<Container, Location | undefined>;
  /** Calls back into the conversion of tasks, which includes and roles are part of. */
  convertTasks(tasks: Sourced | undefined, place: Place): Step[];
}

/** A role's folder or a playbook's. */
export interface Home {
  folder: string;
  /** Where its files go: `roles/NAME/`, or nothing. */
  prefix: string;
  role: string | undefined;
  /** That of the playbook, for a role. */
  outer: Home | undefined;
}

export interface Role {
  name: string;
  home: Home;
  contents: Contents;
  /** Its `dependencies`, for running a file other than its main one. */
  dependencies: Step[];
  allowsDuplicates: boolean;
}

export type Keywords = ReadonlyMap<string, Sourced>;

export interface Place {
  project: Project;
  home: Home;
  /** Ansible's file, and the path that it has in the output. */
  file: string;
  output: string;
  contents: Contents;
  /** Those that each task has for itself, unless it says otherwise. */
  inherited: Keywords;
  isHandler: boolean;
  /** For the `#jinja2:` line of the templates that the task names. */
  settings?: string;
  isInRescue?: boolean;
  /** Whether a block around it has a `rescue`. */
  isRescued?: boolean;
}

export function siteOf({ project, home }: Pick<Place, "project" | "home">, at?: Location): Site {
  return { importing: project.importing, at, role: home.role };
}

export function noteDifference(
  { project }: Pick<Place, "project">,
  at: Location | undefined,
  message: string,
): void {
  project.importing.report.note("difference", at, message);
}
