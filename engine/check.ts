// Checks that need no host. The CLI loads this at each apply, so it imports nothing that runs steps.
import { cycleAmong, refusalOfCycle } from "../apis/dependencies.ts";
import { stepHolderOf } from "../apis/kinds/index.ts";
import { resourcesNamedIn } from "../apis/kinds/resource.ts";
import { precedentsOf } from "../apis/kinds/task-book.ts";
import { sourcedSpec, type TendObject } from "../apis/object.ts";
import { inOrder, type ProblemData } from "../apis/problem.ts";
import type { Sourced } from "../apis/values/source.ts";
import type { ValueMap } from "../apis/values/value.ts";
import { isVariableKind } from "../apis/variables/ranking.ts";
import { compileBeacon } from "./compile/beacon.ts";
import { checkAutomation } from "./check-automation.ts";
import { checkEnvironments } from "./check-environments.ts";
import { compileDefinitions } from "./compile/computed.ts";
import { misusedLookalikes } from "./compile/lookalikes.ts";
import { Problems } from "./compile/problems.ts";
import { compileTaskBook } from "./compile/taskbook.ts";
import { submittedTaskBook } from "./from-objects.ts";
import type { TaskBook } from "./job.ts";
import type { ModuleSet } from "./module/module-set.ts";

export interface Findings {
  problems: ProblemData[];
  /** What is probably a mistake, but can run. */
  warnings: ProblemData[];
}

/** What the kinds' schemas cannot see: the steps of TaskBooks, and the templates in Variables. */
export function checkObjects(
  objects: readonly TendObject[],
  contents: ReadonlyMap<string, Uint8Array>,
  modules: ModuleSet,
): Findings {
  const all = objects.flatMap((object): Findings[] => {
    const { kind } = object;
    if (kind === "Beacon") return [checkBeacon(sourcedSpec(object), modules)];
    const holder = stepHolderOf(object);
    if (holder) return [checkTaskBook(submittedTaskBook(holder, contents), modules)];
    return isVariableKind(kind) ? [checkVariable(sourcedSpec(object), modules)] : [];
  });
  const automation = checkAutomation(objects);
  return {
    problems: [
      ...all.flatMap(({ problems }) => problems),
      ...cyclesAmong(objects, "TaskBook", precedentsOf),
      ...cyclesAmong(objects, "Resource", resourcesNamedIn),
      ...checkEnvironments(objects),
      ...automation.all,
    ],
    warnings: [
      ...automation.warnings,
      ...all.flatMap(({ warnings }) => warnings),
      ...misusedLookalikes(objects, [...contents.values()]),
    ],
  };
}

/** A cluster also looks for those that go through its stored objects. */
function cyclesAmong(
  objects: readonly TendObject[],
  kind: string,
  namesIn: (spec: ValueMap) => string[],
): ProblemData[] {
  const idOf = ({ metadata }: TendObject, name = metadata.name): string =>
    `${metadata.namespace ?? ""}/${name}`;
  const dependants = objects.filter((it) => it.kind === kind && namesIn(it.spec).length > 0);
  const byId = new Map(dependants.map((object) => [idOf(object), object]));
  const cycle = cycleAmong(byId.keys(), (id) => {
    const object = byId.get(id);
    return object ? namesIn(object.spec).map((name) => idOf(object, name)) : [];
  });
  const members = cycle?.flatMap((id) => byId.get(id) ?? []) ?? [];
  const first = dependants.find((it) => cycle?.includes(idOf(it)));
  if (!first) return [];
  const names = members.map(({ metadata }) => metadata.name);
  const field = first.spec.has("dependsOn") ? "dependsOn" : "after";
  return [
    { ...refusalOfCycle(names, first.metadata.name, field), at: sourcedSpec(first).get(field)?.at },
  ];
}

/** Its `vars`, `steps` and `handlers`, and the files that they name. */
export function checkTaskBook(taskBook: TaskBook, modules: ModuleSet): Findings {
  const { problems, warnings } = compileTaskBook(taskBook, modules);
  return { problems: inOrder(problems), warnings: inOrder(warnings) };
}

export function checkVariable(spec: Sourced, modules: ModuleSet): Findings {
  const problems = new Problems();
  compileDefinitions(spec, modules, problems);
  return { problems: problems.all, warnings: [] };
}

function checkBeacon(spec: Sourced, modules: ModuleSet): Findings {
  const problems = new Problems();
  compileBeacon(spec, modules, problems);
  return { problems: problems.all, warnings: problems.warnings };
}
