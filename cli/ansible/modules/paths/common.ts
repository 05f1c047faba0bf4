// The arguments that most of Ansible's modules for files share.
import { posix } from "node:path";
import { textOf, type Value } from "../../../../apis/values/value.ts";
import { expressionOf, isTemplate, translateMode } from "../../templates/index.ts";
import { step, type Step, type Task } from "../converter.ts";
import { onlyIfOn } from "./values.ts";

const LABELS = ["seuser", "serole", "setype", "selevel"];
/** Every host has these, so nothing need be said about making them. */
const EVERYWHERE =
  /^(?:~\w*|\/(?:etc|home|mnt|opt|root|run|srv|tmp|usr(?:\/(?:lib|local|share))?|var(?:\/(?:cache|lib|log|run|tmp))?)?)$/;

export interface Attributes {
  mode: Value | undefined;
  owner: Value | undefined;
  group: Value | undefined;
}

export function modeOf({ args, site }: Task, name = "mode"): Value | undefined {
  const written = args.raw(name);
  const mode = written && translateMode(written, site);
  return typeof mode === "string" && !isTemplate(mode) ? underUmask(mode) : mode;
}

/** Where a clause names no class, Ansible's `w` is only the owner's, as the usual umask has it. */
function underUmask(mode: string): string {
  const split = (_: string, operator: string, letters: string): string =>
    `a${operator}${letters.replace("w", "")},u${operator === "-" ? "-" : "+"}w`;
  return mode.replace(/(?<=^|,)([-+=])(\w*w\w*)/g, split).replace(/(?<=^|,)a[-+],/g, "");
}

export function attributesOf(task: Task): Attributes {
  const { args } = task;
  for (const name of LABELS) args.drop(name, "SELinux labels are kept, but never set");
  for (const name of ["attributes", "attr"]) args.drop(name, "run chattr in a step of its own");
  return { mode: modeOf(task), owner: args.take("owner"), group: args.take("group") };
}

export function hasAny({ mode, owner, group }: Attributes): boolean {
  return (mode ?? owner ?? group) !== undefined;
}

/** How a file's new content is put in place. */
export function writingOf({ args }: Task): Record<string, Value | undefined> {
  return {
    validate: commandOf(args.take("validate")),
    backup: onlyIfOn(args.flag("backup")),
    inPlace: onlyIfOn(args.flag("unsafe_writes")),
  };
}

/** In tend a value is one word, so one that is all of the command is split. */
function commandOf(validate: Value | undefined): Value | undefined {
  if (!isTemplate(validate) || /%s/.test(validate.replace(/\{\{.*?\}\}/gs, ""))) return validate;
  const own = expressionOf(validate);
  const words = `{% for word in ${own}.split() %}{{ word }} {% endfor %}`;
  return `{% if ${own} in [omit, none, ''] %}{{ omit }}{% else %}${words}{% endif %}`;
}

/** Ansible makes a file 0644 whatever is in it. tend would keep a secret private. */
export function newModeOf({ site }: Task, { mode }: Attributes): string | undefined {
  return site.importing.knowledge.hasSecrets && !isExact(mode) ? "0644" : undefined;
}

export function isExact(mode: Value | undefined): boolean {
  const text = textOf(mode) ?? "";
  return (
    /^\d+$|^u=\w*,g(?:o=\w*|=\w*,o=\w*)$/.test(text) || (isTemplate(mode) && !/omit/.test(text))
  );
}

export function mayLackParents(path: Value): boolean {
  return isTemplate(path) || !EVERYWHERE.test(posix.dirname(textOf(path) ?? ""));
}

/** Under `creates` and `removes`, a step is skipped by what an earlier one has found. */
export function guarded(task: Task, converted: Step): Step[] {
  const looks: Step[] = [];
  const conditions: string[] = [];
  for (const name of ["creates", "removes"]) {
    const path = task.args.take(name);
    if (path === undefined) continue;
    const register = `${task.module}_${name}`;
    task.assigns(register);
    looks.push(step({ stat: { path, follow: true }, register }));
    conditions.push(`${name === "creates" ? "not " : ""}${register}.exists`);
  }
  if (conditions.length > 0) converted.set("when", conditions.join(" and "));
  return [...looks, task.main(converted)];
}
