// `include_tasks`, `import_tasks`, `include_role` and `import_role`.
import { statSync } from "node:fs";
import { join, posix } from "node:path";
import { Wildcard } from "../../../apis/manifests/wildcards.ts";
import { Problem } from "../../../apis/problem.ts";
import { Sourced } from "../../../apis/values/source.ts";
import { isMap, quoted, textOf, type Value } from "../../../apis/values/value.ts";
import type { Contents } from "../contents.ts";
import { findAll, isLiteralPath, nameInOutput, requireFile, type Found } from "../files/finding.ts";
import { yamlFilesUnder } from "../files/finding.ts";
import { convertTaskFile, readTasks } from "../files/task-files.ts";

import { FREE_FORM, step, type Step } from "../modules/converter.ts";
import { noteDifference, siteOf, type Keywords, type Place } from "../place.ts";
import { Gap } from "../report.ts";
import { roleNamedBy } from "../roles/including.ts";
import { expressionOf, translate } from "../templates/index.ts";
import { argumentsOf, type Action } from "./action.ts";
import { conditionOf, mapOf, splitVariables, variablesIn } from "./conditions.ts";
import { fieldsAround, inheritedCondition, speaksOfItems, withInherited } from "./containers.ts";
import { notifyOf } from "./handlers.ts";
import { sharedFields, tagsOf } from "./surroundings.ts";

export const INCLUDES = ["include", "include_tasks", "import_tasks", "include_role", "import_role"];

/** All fields of the step but its name and its loop. */
export function convertInclude(
  action: Action,
  task: Keywords,
  written: Sourced,
  from: Place,
): Step {
  const args = argumentsOf(action, { isFreeForm: true });
  const path = args.get("file") ?? args.get(FREE_FORM);
  const isLooped = [...task.keys()].some((key) => key === "loop" || key.startsWith("with_"));
  const isStatic =
    action.module === "include"
      ? !isLooped && isLiteralPath(textOf(path?.value) ?? "")
      : action.module.startsWith("import_");
  // What an include is given beside `apply` is its own, and does not reach the tasks.
  const passed = isStatic
    ? task
    : new Map([...from.inherited, ...(args.get("apply")?.entries() ?? [])]);
  const contents = from.contents.newPart();
  const place = { ...withInherited(passed, from), contents };

  const isRole = action.module.endsWith("_role");
  const params = [...args].filter(
    ([key]) => !isRole && !["file", "apply", FREE_FORM].includes(key),
  );
  if (!isRole && !path) throw new Gap(`${action.module} names no file`);
  const body =
    path && !isRole
      ? step({ include: includedPath(path, isStatic, place) })
      : roleNamedBy(args, isStatic, place);

  const { knowledge } = place.project.importing;
  const isWeaker = (name: string): boolean => isStatic && knowledge.isAssigned(name);
  const isLater = (value: Value): boolean =>
    !isRole && (contents.assignsAnyOf(value) || (isStatic && speaksOfItems(value, place)));
  const given = [
    mapOf(isRole ? parentRoles(from) : params, written),
    ...variablesIn(task.get("vars")),
    ...variablesIn(isStatic ? undefined : passed.get("vars")),
  ];
  // The tags of the tasks inside count only if the include itself is selected.
  const hasTags = contents.all("tags").length > 0 || passed.has("tags");
  if (!isStatic && !isRole) noteOverriddenParams(given, place);
  const own = isStatic
    ? {}
    : {
        ownTags: tagsOf(task.get("tags"), place) ?? (hasTags ? [] : undefined),
        when: conditionOf(task.get("when"), siteOf(place, written.at)),
      };
  return new Map([
    ...step({ tags: tagsOf(passed.get("tags"), place), ...own }),
    ...conditionInside(passed, isStatic, contents, place),
    ...body,
    ...step(splitVariables(given, place, (name, value) => isWeaker(name) || isLater(value))),
    ...sharedFields(passed, place),
    ...fieldsAround(passed, place),
    ...step({ notify: notifyOf(passed.get("notify"), from) }),
  ]);
}

function noteOverriddenParams(given: Sourced[], place: Place): void {
  const assigned = new Set(place.contents.all("assignments").map(({ name }) => name));
  for (const [name, { at }] of given.flatMap((it) => it.entries())) {
    if (!assigned.has(name)) continue;
    const message = `the included tasks see what they set ${name} to, where Ansible keeps this value`;
    noteDifference(place, at, message);
  }
}

function conditionInside(
  passed: Keywords,
  isStatic: boolean,
  contents: Contents,
  place: Place,
): Step {
  const fields = inheritedCondition(passed.get("when"), contents, place, { isGroup: false });
  return isStatic ? fields : new Map([...fields.values()].map((it) => ["whenEach", it]));
}

function includedPath(given: Sourced, isStatic: boolean, place: Place): Value {
  const written = textOf(given.value)?.trim() ?? "";
  const { home } = place;
  if (isLiteralPath(written)) {
    const found = { ...requireFile(written, "tasks", place), home };
    if (statSync(found.path).isDirectory()) throw new Gap(`${quoted(written)} is a folder`);
    const { path } = convertTaskFile(found, place, { isStatic });
    const folder = place.output.startsWith(`${home.prefix}steps/`)
      ? posix.dirname(place.output)
      : `${home.prefix}steps`;
    const name = posix.relative(folder, path);
    return name.startsWith("..") ? path : name;
  }

  const tasks = join(home.folder, "tasks");
  const all = new Wildcard(written).isVague ? yamlFilesUnder(tasks, place) : [];
  const meant = [
    ...all.map((name) => ({ path: join(tasks, name), home, name })),
    ...findAll(written, "tasks", place),
  ];
  for (const found of meant.filter((it) => mayHoldTasks(it, place))) {
    const name = found.path.startsWith(`${tasks}/`)
      ? posix.relative(tasks, found.path)
      : besideName(found, place);
    convertTaskFile({ ...found, home, name }, place, { isStatic: false });
  }
  return translate(
    new Sourced(nameInOutput(written, "tasks"), given.source),
    siteOf(place, given.at),
  );
}

/** A file that was found beside the one that includes it stays there. */
function besideName({ path, name }: Found, { file, output, home }: Place): string {
  const steps = `${home.prefix}steps`;
  const isBeside = path === join(posix.dirname(file), name) && output.startsWith(`${steps}/`);
  return isBeside ? posix.join(posix.relative(steps, posix.dirname(output)), name) : name;
}

/** `{{ name }}.yml` fits playbooks and files of variables too. One that is broken is reported. */
function mayHoldTasks({ path }: Found, place: Place): boolean {
  try {
    const tasks = readTasks(path, place)?.items() ?? [];
    return !tasks.some(
      ({ value }) => isMap(value) && (value.has("hosts") || value.has("import_playbook")),
    );
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return error.code !== "InvalidValue";
  }
}

/** Ansible tells an included role of those that it was included from. */
function parentRoles({ home, project }: Place): [string, Sourced][] {
  const name = "ansible_parent_role_names";
  if (home.role === undefined || !project.importing.knowledge.isMentioned(name)) return [];
  return [[name, new Sourced(`{{ [${expressionOf(home.role)}] + ${name} | default([]) }}`)]];
}
