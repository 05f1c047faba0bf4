// A task that runs a module.
import { join } from "node:path";
import { statIfAny } from "../../../apis/manifests/files.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { isMap, quoted, textOf, type Value, type ValueMap } from "../../../apis/values/value.ts";
import { ship } from "../files/shipping.ts";
import { Arguments } from "../modules/arguments.ts";
import { step, type Converter, type Step, type Task } from "../modules/converter.ts";
import { CONVERTERS } from "../modules/index.ts";
import { noteDifference, siteOf, type Keywords, type Place } from "../place.ts";
import { Gap } from "../report.ts";
import { expressionOf, isTemplate, translate } from "../templates/index.ts";
import { argumentsOf, type Action } from "./action.ts";
import { conditionOf, renamedIn } from "./conditions.ts";
import { includeVars } from "./include-vars.ts";
import { secondsOf } from "./surroundings.ts";

const VERDICTS = { changedWhen: "changed_when", failedWhen: "failed_when" };
const COMMAND_FIELDS = ["rc", "stdout", "stderr", "stdout_lines", "stderr_lines"];
/** In a step's own conditions, `result` is that step's. */
const EARLIER_RESULT = "earlier_result";

export interface Given {
  action: Action;
  keywords: Keywords;
  written: Sourced;
  /** The step that it becomes, which has the fields that come before its module. */
  converted: Step;
}

/** The step's module or group, and its verdicts. */
export function convertModuleTask(given: Given, place: Place): Step {
  const { action, keywords, written, converted } = given;
  const converter = converterOf(action.module, place);
  const before: Step[] = [];
  const mains: Step[] = [];
  const site = { ...siteOf(place, written.at), before };
  const args = new Arguments(action.module, argumentsOf(action, converter), site);
  const { knowledge } = site.importing;
  const register = textOf(converted.get("register"));
  const isRead = (field: string): boolean => register !== undefined && knowledge.isMentioned(field);
  const task: Task = {
    module: action.module,
    args,
    site,
    written: new Map([...keywords].map(([key, { value }]) => [key, value])),
    differs: (message) => noteDifference(place, written.at, message),
    isRead,
    derive: (fields) => {
      const read = Object.entries(fields).filter(([field]) => isRead(field));
      return read.length > 0 ? new Map(read) : undefined;
    },
    assigns: (name) => {
      knowledge.assign(name, action.module);
      place.contents.own.assignments.push({ name, step: converted, isRegistered: false });
    },
    main: (it) => mains[mains.push(it) - 1] ?? it,
    ship: (argument, as, settings) => {
      if (typeof argument !== "string") return ship(argument, as, place);
      const path = args.raw(argument);
      if (!path) throw args.gap(argument, "is missing");
      return ship(path, as, { ...place, settings });
    },
  };

  const steps = [converter.convert(task)].flat();
  const [untaken] = args.untaken;
  if (untaken !== undefined) throw args.gap(untaken, "has no counterpart");
  const verdicts = verdictsOf(given, place);
  const [only = step({ log: "nothing to do" }), second] = steps;
  // A step that keeps its own result must not have it replaced by a loop's, or by a skip.
  const isKeptApart =
    only.has("register") && ["register", "loop", "when"].some((it) => converted.has(it));
  const isSingle = !second && before.length === 0 && !isKeptApart;
  const body = isSingle
    ? new Map([...only, ...verdicts])
    : groupOf([...before, ...steps], mains.length > 0 ? mains : steps, verdicts, {
        register,
        isRead,
      });
  const retry = retryOf(given, place);
  return retry ? body.set("retry", retry) : body;
}

function converterOf(module: string, place: Place): Converter {
  const isOwn = [place.home, place.home.outer].some(
    (home) =>
      home && ["", ".py"].some((it) => statIfAny(join(home.folder, "library", module + it))),
  );
  if (isOwn) throw new Gap(`${quoted(module)} is a module of the project's own, in library/`);
  const converter = module === "include_vars" ? includeVars(place) : CONVERTERS.get(module);
  if (!converter) throw new Gap(`the module ${quoted(module)} has no counterpart`);
  return converter;
}

function verdictsOf(given: Given, place: Place): ValueMap {
  const entries = Object.entries(VERDICTS).map(([field, key]) => [
    field,
    ownCondition(key, given, place),
  ]);
  return step(Object.fromEntries(entries) as Record<string, unknown>);
}

function ownCondition(
  key: string,
  { keywords, converted }: Given,
  place: Place,
): Value | undefined {
  const condition = conditionOf(keywords.get(key), siteOf(place, keywords.get(key)?.at));
  if (condition === undefined || converted.get("register") === "result") return condition;
  const renamed = renamedIn(condition, "result", EARLIER_RESULT);
  if (expressionOf(renamed) === expressionOf(condition)) return condition;
  const vars = converted.get("vars");
  converted.set("vars", new Map(isMap(vars) ? vars : []).set(EARLIER_RESULT, "{{ result }}"));
  return renamed;
}

/** Ansible's `retries` does not count the first attempt. */
function retryOf(given: Given, place: Place): ValueMap | undefined {
  const until = ownCondition("until", given, place);
  const [retries, delay] = ["retries", "delay"].map((key) => {
    const value = given.keywords.get(key);
    return value && translate(value, siteOf(place, value.at));
  });
  if (until === undefined && retries === undefined) return undefined;
  if (until === undefined) {
    const message =
      'it is retried until it succeeds, as since Ansible 2.16; earlier ones ignore "retries" without "until"';
    noteDifference(place, given.keywords.get("retries")?.at, message);
  }
  const attempts = isTemplate(retries)
    ? `{{ ${expressionOf(retries)} | int + 1 }}`
    : Math.max(0, Number.parseInt(textOf(retries) ?? "3") || 0) + 1;
  return step({ until, attempts, every: secondsOf(delay) });
}

/** A group has no verdict and no fields of its own, so it takes those of its main steps. */
function groupOf(
  steps: Step[],
  mains: Step[],
  verdicts: ValueMap,
  { register, isRead }: { register: string | undefined; isRead: Task["isRead"] },
): Step {
  const working = (list: Step[]): Step[] => list.filter((it) => !it.has("fail"));
  for (const [field, verdict] of verdicts) {
    const judged = working(verdict === false ? steps : mains).flatMap(leavesOf);
    for (const it of judged) it.set(field, renamedIn(verdict, register ?? "result", "result"));
  }

  const fieldsOf = (it: Step): string[] => {
    const derived = it.get("derive");
    const own = it.has("command") || it.has("shell") ? COMMAND_FIELDS : [];
    return [...own, ...(isMap(derived) ? derived.keys() : [])].filter(isRead);
  };
  const giving = mains.filter((it) => fieldsOf(it).length > 0);
  const names = giving.map((it, index) => {
    const name = textOf(it.get("register")) ?? `${register}_${index + 1}`;
    it.set("register", name);
    return name;
  });
  const result =
    names.length > 1 ? `([${names.join(", ")}] | reject('skipped') | first)` : names[0];
  const derived = giving
    .flatMap(fieldsOf)
    .map((it) => [it, `{{ ${result}.${it} | default(omit) }}`] as const);
  return step({ steps, derive: derived.length > 0 ? new Map(derived) : undefined });
}

function leavesOf(converted: Step): Step[] {
  const inner = converted.get("steps");
  return Array.isArray(inner) ? inner.filter(isMap).flatMap(leavesOf) : [converted];
}
