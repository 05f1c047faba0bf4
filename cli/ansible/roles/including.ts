// The steps that run a role: for a play's `roles`, for `dependencies` and for `include_role`.
import { Wildcard } from "../../../apis/manifests/wildcards.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { isMap, quoted, textOf, type Value } from "../../../apis/values/value.ts";
import { Arguments } from "../modules/arguments.ts";
import { step, type Step } from "../modules/converter.ts";
import { noteDifference, siteOf, type Place, type Role } from "../place.ts";
import { END, remarkAt, setRemark } from "../remarks.ts";
import { Gap } from "../report.ts";
import { conditionOf, mapOf, splitVariables, variablesIn } from "../tasks/conditions.ts";
import { fieldsAround, inheritedCondition, withInherited } from "../tasks/containers.ts";
import { addFields, keepComments } from "../tasks/layout.ts";
import { stepFor } from "../tasks/step-for.ts";
import { INHERITED, sharedFields, tagsOf } from "../tasks/surroundings.ts";
import { isTemplate, translate } from "../templates/index.ts";
import { findRole, roleNames } from "./finding.ts";
import { convertRole } from "./role.ts";

const KEYWORDS = [
  ...INHERITED,
  ...`role name tags when vars environment no_log diff collections debugger become_method become_flags
  become_exe remote_user port ignore_unreachable`.split(/\s+/),
];

/** Ansible runs a role of these lists once, unless its parameters differ. */
export function convertRoleList(list: Sourced | undefined, place: Place): Step[] {
  const steps: Step[] = [];
  if (!list || !Array.isArray(list.value)) return steps;
  for (const [index, entry] of list.items().entries()) {
    const converted = stepFor(entry, place, (fields) => fillFromEntry(fields, entry, place));
    const own = remarkAt(list.value, index);
    setRemark(steps, index, isMap(entry.value) ? keepComments(own, entry.value, converted) : own);
    steps.push(converted);
  }
  setRemark(steps, END, remarkAt(list.value, END));
  return steps;
}

function fillFromEntry(converted: Step, entry: Sourced, around: Place): void {
  const own = new Map(entry.entries());
  const keywords = new Map([...around.inherited, ...own]);
  const contents = around.contents.newPart();
  const place = { ...withInherited(own, around), contents };
  contents.mention(entry.value);
  const when = conditionOf(own.get("when"), siteOf(place, entry.at));
  addFields(converted, step({ tags: tagsOf(own.get("tags"), place), when }));

  const given = own.get("role") ?? own.get("name") ?? own.get("src") ?? entry;
  const role = requireRole(given, place);
  const { repeatedRoles, listedRoles, importing } = place.project;
  (listedRoles.has(role.name) ? repeatedRoles : listedRoles).add(role.name);
  // A dependency is met again whenever the role that has it is.
  const isRepeated = around.home.role !== undefined || repeatedRoles.has(role.name);
  const unlessDone = isRepeated && !role.allowsDuplicates;
  const params = mapOf(
    [...own].filter(([key, it]) => !KEYWORDS.includes(key) && it !== given),
    entry,
  );
  const isLocal = (name: string): boolean => !own.has(name) && importing.knowledge.isAssigned(name);
  converted.delete("when");
  for (const fields of [
    step({ role: unlessDone ? { name: role.name, unlessDone } : role.name }),
    step(splitVariables([...variablesIn(own.get("vars")), params], place, isLocal)),
    inheritedCondition(own.get("when"), contents, place, { isGroup: false }),
    sharedFields(own, place),
    fieldsAround(keywords, place),
  ]) {
    addFields(converted, fields);
  }
}

export function roleNamedBy(given: Map<string, Sourced>, isStatic: boolean, place: Place): Step {
  const written = given.get("name") ?? given.get("role");
  if (!written) throw new Gap("it names no role");
  const args = new Arguments("the role", given, siteOf(place, written.at));
  args.pass("name", "role", "apply", "rolespec_validate", "private");
  const role = isTemplate(written.value) ? undefined : requireRole(written, place);
  const options = step({
    steps: args.take("tasks_from"),
    defaults: args.take("defaults_from"),
    vars: args.take("vars_from"),
    handlers: args.take("handlers_from"),
    private: isStatic || args.literalFlag("public") ? undefined : true,
    unlessDone: args.literalFlag("allow_duplicates") === false || undefined,
  });
  if (options.has("handlers")) throw args.gap("handlers_from", "has no counterpart");
  const [untaken] = args.untaken;
  if (untaken !== undefined) throw args.gap(untaken, "has no counterpart");

  if (role && !isStatic && !options.has("private")) {
    noteDifference(place, written.at, "the role's variables are seen also before it is included");
  }

  const name = role?.name ?? anyRoleFitting(written, place);
  const body = step({ role: options.size > 0 ? new Map([["name", name], ...options]) : name });
  const first = options.has("steps") ? (role?.dependencies ?? []) : [];
  const steps = [...first.map((it) => new Map(it)), body];
  return first.length > 0 ? step({ steps }) : body;
}

export function requireRole(given: Sourced, place: Place): Role {
  const name = textOf(given.value)?.trim() ?? "";
  const path = name.replace(/^\{\{\s*playbook_dir\s*\}\}\//, "");
  const folder = path === "" ? undefined : findRole(path, place);
  if (folder !== undefined) return convertRole(folder, place, convertRoleList);
  throw new Gap(
    `the role ${quoted(name)} was not found: install it, or give --roles-path`,
    given.at,
  );
}

function anyRoleFitting(template: Sourced, place: Place): Value {
  const wildcard = new Wildcard(textOf(template.value) ?? "");
  for (const name of roleNames(place).filter((it) => wildcard.matches(it))) {
    convertRole(findRole(name, place) ?? name, place, convertRoleList);
  }
  return translate(template, siteOf(place, template.at));
}
