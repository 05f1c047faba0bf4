// What the converter of one of Ansible's modules is given, and what it gives back.
import type { Sourced } from "../../../apis/values/source.ts";
import type { Value, ValueMap } from "../../../apis/values/value.ts";
import type { Site } from "../importing.ts";
import type { Arguments } from "./arguments.ts";
import { step, type Step } from "./step.ts";

export { step, type Step };

export interface Converter {
  /** Without a collection. `ansible.builtin.`, `community.general.` and the like are taken off. */
  names: string[];
  /** Each other name of a parameter, and the name that `convert` asks for. */
  aliases?: Record<string, string>;
  /** Whether text that is no `key=value` is allowed. It is the argument `FREE_FORM`. */
  isFreeForm?: boolean;
  /** For free form: the only keys that `key=value` sets. Any other stays in the text. */
  freeFormKeys?: string[];
  /**
   * Throws a `Gap` for what it cannot do. An argument that it has not taken is a gap too.
   * The task's keywords are added to a single step, and several become a group that has them.
   * What is registered of several is the result of the one marked with `task.main`, or of those
   * the one that was not skipped; its `changed` is that of all.
   */
  convert(task: Task): Step | Step[];
}

export const FREE_FORM = "_raw_params";

export interface Task {
  /** The one of the converter's `names` that was used. */
  module: string;
  args: Arguments;
  site: Site;
  /** The task as it was written, to look at keywords such as `check_mode`. */
  written: ValueMap;
  /** Reports that it will differ from Ansible's, and how. */
  differs: (message: string) => void;
  /** Whether it is registered, and some template may read a field of this name. */
  isRead(field: string): boolean;
  /** Those of these fields that are read, for `derive`. Undefined if none is. */
  derive(fields: Record<string, Value>): ValueMap | undefined;
  /** Says that its steps give a value to this variable. */
  assigns(name: string): void;
  /** Marks the step whose result is the task's. */
  main(step: Step): Step;
  /**
   * Takes an argument that names a file or a folder on the controller, and puts what it may mean
   * into the output. Throws a `Gap` if it is missing or outside the project.
   * A template is given the `settings` as its `#jinja2:` line.
   */
  ship(argument: string | Sourced, as: "templates" | "files", settings?: string): Shipped;
}

export interface Shipped {
  /** For `template` or `source`. It has no slash at its end. */
  path: Value;
  /** Known only of a path that is no template: where it is on this machine. */
  found?: { path: string; isFolder: boolean };
  /** Whether a template is seen to name a folder for some value. */
  mayBeFolder?: boolean;
  /** Of an encrypted file, instead of `path`: a template that yields its content. */
  content?: string;
  /** Of that content, if the file is not text. */
  encoding?: "base64";
}
