// Turns a list of tasks into one of steps, one for one.
import { Problem } from "../../../apis/problem.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { describeType, isMap, quoted, textOf, type Value } from "../../../apis/values/value.ts";
import { wordsOf } from "../contents.ts";
import { shipLookedUp } from "../files/shipping.ts";
import { joined } from "../files/task-files.ts";
import { step, type Step } from "../modules/converter.ts";
import { siteOf, type Keywords, type Place } from "../place.ts";
import { END, remarkAt, setRemark } from "../remarks.ts";
import { Gap } from "../report.ts";
import { translate, variableName } from "../templates/index.ts";
import { actionOf, shortName } from "./action.ts";
import { conditionOf, splitVariables, variablesIn } from "./conditions.ts";
import { inheritedCondition, speaksOfItems, withInherited } from "./containers.ts";
import { narrowSearch } from "./first-found.ts";
import { notifyOf } from "./handlers.ts";
import { convertInclude, INCLUDES } from "./includes.ts";
import { addFields, keepComments } from "./layout.ts";
import { loopOf } from "./loops.ts";
import { convertModuleTask } from "./module-task.ts";
import { allowForResults } from "./results.ts";
import { stepFor } from "./step-for.ts";
import { INHERITED, ownFields, sharedFields, tagsOf } from "./surroundings.ts";

const BLOCK_PARTS = ["block", "rescue", "always"];
const BLOCK_KEYWORDS = [
  ...BLOCK_PARTS,
  ...INHERITED,
  ...`name tags when vars notify environment no_log diff collections debugger become_method
  become_flags become_exe remote_user port ignore_unreachable listen`.split(/\s+/),
];

export function convertTasks(list: Sourced | undefined, place: Place): Step[] {
  const steps: Step[] = [];
  if (!list || list.value === null) return steps;
  if (!Array.isArray(list.value)) throw notTasks(list, "a list of tasks");
  for (const [index, task] of list.items().entries()) {
    if (task.value === null) continue;
    if (!isMap(task.value)) throw notTasks(task, "a task");
    const converted = convertTask(task, place);
    setRemark(
      steps,
      steps.length,
      keepComments(remarkAt(list.value, index), task.value, converted),
    );
    steps.push(converted);
  }
  setRemark(steps, END, remarkAt(list.value, END));
  return steps;
}

function convertTask(task: Sourced, place: Place): Step {
  const own = new Map(task.entries());
  const isBlock = BLOCK_PARTS.some((key) => own.has(key));
  const fill = (converted: Step): void => {
    const site = siteOf(place, task.at);
    const [name, listen] = ["name", "listen"].map((key) => {
      const given = own.get(key);
      return given && given.value !== "" ? (translate(given, site) ?? undefined) : undefined;
    });
    const title = Array.isArray(name) ? `[${name.map(textOf).join(", ")}]` : name;
    addFields(converted, step({ name: isMap(title) ? undefined : title, listen }));
    if (isBlock) addFields(converted, convertBlock(own, place));
    else fillFromTask(converted, new Map([...place.inherited, ...own]), task, place);
  };
  return stepFor(task, place, fill, { isTask: !isBlock });
}

function fillFromTask(converted: Step, keywords: Keywords, written: Sourced, place: Place): void {
  const { knowledge } = place.project.importing;
  place.contents.mention(written.value);
  shipLookedUp(written.value, place);
  if (!place.isInRescue && wordsOf(written.value).some((it) => it.startsWith("ansible_failed_"))) {
    place.project.traits.add("readsFailureLater");
  }
  const register = textOf(keywords.get("register")?.value);
  const reach = step({
    tags: tagsOf(keywords.get("tags"), place),
    when: conditionOf(keywords.get("when"), siteOf(place, written.at)),
    register: register && variableName(register),
  });
  addFields(converted, reach);
  addFields(converted, loopOf(keywords, place));

  const action = actionOf(keywords);
  narrowSearch(converted, "loop", action.module);
  if (register !== undefined) {
    knowledge.assign(register, action.module);
    place.contents.own.assignments.push({ name: register, step: converted, isRegistered: true });
  }
  if (INCLUDES.includes(action.module)) {
    const fields = convertInclude(action, keywords, written, place);
    for (const key of ["tags", "when"]) converted.delete(key);
    addFields(converted, fields);
    narrowSearch(converted, "include", action.module);
    return;
  }

  const variables = variablesIn(keywords.get("vars"));
  addFields(converted, step(splitVariables(variables, place, (it) => knowledge.isAssigned(it))));
  addFields(converted, convertModuleTask({ action, keywords, written, converted }, place));
  addFields(converted, sharedFields(keywords, place));
  addFields(converted, ownFields(keywords, action.module, place));
  addFields(converted, step({ notify: notifyOf(keywords.get("notify"), place) }));
  allowForResults(converted, keywords, place);
  // Only then does the run outlive a failed item, and show whether the others were tried.
  const isSurvivable = place.isRescued === true || place.project.traits.has("rescue");
  if (converted.has("loop") && isSurvivable && !converted.has("ignoreErrors")) {
    converted.set("keepGoing", true);
  }
}

function convertBlock(block: Keywords, around: Place): Step {
  const unknown = [...block].find(([key]) => !BLOCK_KEYWORDS.includes(key));
  if (unknown) throw new Gap(`a block cannot have ${quoted(unknown[0])}`, unknown[1].keyAt);
  const contents = around.contents.newPart();
  const isRescued = block.has("rescue") || around.isRescued;
  const place = { ...withInherited(block, around), contents, isRescued };
  const { traits, importing } = place.project;
  if (block.has("rescue") && includesFiles(block.get("block")?.value)) traits.add("rescue");
  contents.mention([...block].flatMap(([key, it]) => (BLOCK_PARTS.includes(key) ? [] : it.value)));

  const [steps = [], own = [], always = []] = BLOCK_PARTS.map((key) =>
    convertTasks(block.get(key), key === "rescue" ? { ...place, isInRescue: true } : place),
  );
  // Ansible keeps the failure for all later tasks.
  const isKept = own.length > 0 && traits.has("readsFailureLater");
  const rescue = isKept ? joined([[step({ set: { failure: "{{ failure }}" } })], own]) : own;
  const isLocal = (name: string, value: Value): boolean =>
    importing.knowledge.isAssigned(name) || speaksOfItems(value, place);
  return new Map([
    ...inheritedCondition(block.get("when"), contents, place, { isGroup: true }),
    ...sharedFields(block, place),
    ...step({
      tags: tagsOf(block.get("tags"), place),
      ...splitVariables(variablesIn(block.get("vars")), place, isLocal),
      notify: notifyOf(block.get("notify"), place),
    }),
    ["steps", steps],
    ...(rescue.length > 0 ? [["rescue", rescue] as const] : []),
    ...(always.length > 0 ? [["always", always] as const] : []),
  ]);
}

function includesFiles(tasks: Value | undefined): boolean {
  if (Array.isArray(tasks)) return tasks.some(includesFiles);
  if (!isMap(tasks)) return false;
  return [...tasks].some(([key, it]) => INCLUDES.includes(shortName(key)) || includesFiles(it));
}

function notTasks({ at, value }: Sourced, expected: string): Problem {
  return new Problem({
    code: "InvalidValue",
    at,
    message: `expected ${expected}, found ${describeType(value)}`,
    remedy: 'Write each task as "- name: ..." with its module below the name.',
  });
}
