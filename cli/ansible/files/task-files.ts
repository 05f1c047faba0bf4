// Files of tasks, each of which becomes one of steps.
import { Problem } from "../../../apis/problem.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { Contents } from "../contents.ts";
import { step, type Step } from "../modules/converter.ts";
import { siteOf, type Place } from "../place.ts";
import { END, remarkAt, setRemark } from "../remarks.ts";
import { failureText } from "../tasks/failing.ts";
import { readAnsibleFile } from "../yaml/read.ts";
import { claimPath, type Found } from "./finding.ts";

export function readTasks(file: string, place: Place): Sourced | undefined {
  const tasks = readAnsibleFile(file, siteOf(place));
  if (!tasks || Array.isArray(tasks.value)) return tasks;
  throw new Problem({
    code: "InvalidValue",
    at: tasks.at,
    message: "a file of tasks must hold a list",
    remedy: 'Start each task with "- ".',
  });
}

interface Options {
  /** Ansible reads such a file before it starts, and refuses to if the file is broken. */
  isStatic: boolean;
  /** Steps to put before its own. */
  first?: Step[];
}

/** Converts it unless that has been done. What it does counts as part of `from`. */
export function convertTaskFile(
  found: Found,
  from: Place,
  { isStatic, first = [] }: Options,
): { path: string; contents: Contents } {
  const { project } = from;
  const path = claimPath(found, "tasks", project);
  const known = project.converted.get(path);
  const contents = known ?? new Contents();
  from.contents.parts.add(contents);
  if (known) return { path, contents };

  project.converted.set(path, contents);
  const inherited = new Map([...from.inherited].filter(([key]) => key === "module_defaults"));
  const place = { ...from, file: found.path, output: path, contents, inherited, isHandler: false };
  let steps: Step[];
  try {
    steps = project.convertTasks(readTasks(found.path, place), place);
  } catch (error) {
    if (isStatic || !(error instanceof Problem)) throw error;
    project.importing.report.note("gap", error.at, `this file cannot be read: ${error.message}`);
    steps = [step({ fail: failureText(error.message, error.at) })];
  }
  project.importing.output.addDocument(path, joined([first, steps]));
  return { path, contents };
}

/** One list of them all, with their comments. */
export function joined(lists: Step[][]): Step[] {
  const all: Step[] = [];
  let trailing: string | undefined;
  for (const list of lists) {
    for (const [index, item] of list.entries()) {
      const own = remarkAt(list, index);
      const before = [trailing, own?.before].filter(Boolean).join("\n");
      setRemark(all, all.length, { ...own, before, isApart: index === 0 || own?.isApart });
      all.push(item);
      trailing = undefined;
    }
    trailing = [trailing, remarkAt(list, END)?.before].filter(Boolean).join("\n");
  }
  if (trailing) setRemark(all, END, { before: trailing, isApart: true });
  return all;
}
