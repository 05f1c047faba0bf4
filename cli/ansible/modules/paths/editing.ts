// What the converters of lineinfile and blockinfile share.
import type { Value } from "../../../../apis/values/value.ts";
import { expressionOf, isTemplate } from "../../templates/index.ts";
import type { Task } from "../converter.ts";
import { mayLackParents, newModeOf, type Attributes } from "./common.ts";
import { mayBe, onlyIfOn, type Flag } from "./values.ts";

export const PATH_ALIASES = { dest: "path", destfile: "path", name: "path" };

const END_OF_FILE = /^[BE]OF$/;

/** Where something new goes. */
export function placingOf(task: Task): Record<string, Value | undefined> {
  const placing: Record<string, Value | undefined> = {};
  for (const side of ["after", "before"]) {
    const anchor = task.args.take(`insert${side}`);
    if (anchor === "BOF") placing["atStart"] = true;
    else if (isTemplate(anchor) && mayBe(task, `insert${side}`, END_OF_FILE)) {
      const own = expressionOf(anchor);
      placing[side] = `{{ omit if ${own} in ['BOF', 'EOF'] else ${own} }}`;
      if (mayBe(task, `insert${side}`, /^BOF$/)) placing["atStart"] = `{{ ${own} == 'BOF' }}`;
    } else if (anchor !== "EOF" && anchor !== "") placing[side] = anchor;
  }
  return placing;
}

/** Ansible makes the directories of a file that it creates. */
export function makingOf(
  task: Task,
  create: Flag,
  { path, attributes }: { path: Value; attributes: Attributes },
): Record<string, Value | undefined> {
  if (!onlyIfOn(create)) return {};
  return { parents: mayLackParents(path) || undefined, newMode: newModeOf(task, attributes) };
}
