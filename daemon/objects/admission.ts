// The rules that an object's own schema cannot know, because they concern the other objects.
import { isDeepStrictEqual } from "node:util";
import { dependencyCycle } from "../../apis/dependencies.ts";
import { CONFIG_NAME } from "../../apis/kinds/config.ts";
import { Namespace } from "../../apis/kinds/namespace.ts";
import { Node } from "../../apis/kinds/node.ts";
import { Run } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { describeReference, referenceTo, type Reference } from "../../apis/object.ts";
import { Problem, throwIfAny, type ProblemData } from "../../apis/problem.ts";
import { didYouMean, nearest } from "../../apis/suggest.ts";
import { Sourced } from "../../apis/values/source.ts";
import { hasItsOwnLogin, isWideOnlyInSystem } from "../access/administrator.ts";
import { keepsAnAdministrator } from "../access/administrator.ts";
import { staysInBounds } from "../access/territory.ts";
import {
  namesItsFunction,
  namesItsTaskBooks,
  statesItsModeIfNamed,
} from "../automation/admission.ts";
import { RESOURCE_RULES } from "../environments/admission.ts";
import { keepsItsAddresses, overlapsNothing } from "../network/admission.ts";
import { precedentsIn } from "../runs/forerunners.ts";
import { SERVICE_RULES } from "../services/admission.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";
import type { Edit } from "./edits.ts";
import { oversizeOf } from "./events.ts";

type Rule = (edit: Edit, world: World) => ProblemData | undefined;

const RULES: Record<string, Rule[] | undefined> = {
  ...SERVICE_RULES,
  Node: [joinedAlready, keepsItsSpec],
  Config: [isTheOneConfig],
  Network: [overlapsNothing, keepsItsAddresses],
  User: [hasItsOwnLogin, keepsAnAdministrator],
  RoleBinding: [isWideOnlyInSystem, keepsAnAdministrator],
  TaskBook: [hasTarget, dependsNotOnItself, statesItsModeIfNamed],
  CronJob: [namesItsTaskBooks, namesItsFunction],
  Trigger: [namesItsTaskBooks, namesItsFunction],
  Resource: [...RESOURCE_RULES, namesItsTaskBooks],
  Run: [isNotEdited, namesItsTargets, namesItsPredecessor],
  Event: [isNotEdited, ({ record }) => oversizeOf(record)],
};

/** Throws what is wrong with these edits. `world` is as they would leave it. */
export function admit(edits: readonly Edit[], world: World): void {
  const problems = edits.flatMap((edit) =>
    [isInANamespace, staysInBounds, ...(RULES[edit.record.kind] ?? [])].flatMap((rule) => {
      const problem = rule(edit, world);
      if (!problem) return [];
      return { ...problem, at: problem.at ?? new Sourced(null, edit.record.body.source).at };
    }),
  );
  throwIfAny(problems);
}

export function notFound(reference: Reference, others: readonly ObjectRecord[]): Problem {
  const names = others.map(({ metadata }) => metadata.name);
  const hasGuess = nearest(reference.name, names) !== undefined;
  const list = `tend get ${reference.kind.toLowerCase().replace(/y$/, "ie")}s${reference.namespace ? " -A" : ""}`;
  return new Problem({
    code: "NotFound",
    message: `there is no ${describeReference(reference)}`,
    remedy: hasGuess ? didYouMean(reference.name, names) : `See what there is with "${list}".`,
  });
}

export function requireNode(world: World, name: string): ObjectRecord {
  const node = world.find(Node, "", name);
  if (node) return node;
  throw notFound({ kind: Node.name, namespace: "", name }, world.list(Node));
}

export function missingNamespace(world: World, name: string): Problem | undefined {
  if (world.find(Namespace, "", name)) return undefined;
  return notFound({ kind: Namespace.name, namespace: "", name }, world.list(Namespace));
}

function isInANamespace({ record }: Edit, world: World): ProblemData | undefined {
  const { namespace } = record.metadata;
  const problem = namespace === undefined ? undefined : missingNamespace(world, namespace);
  if (!problem) return undefined;
  return { ...problem.toData(), remedy: `${problem.remedy} To make it, apply a Namespace.` };
}

function joinedAlready({ action, record }: Edit): ProblemData | undefined {
  if (action !== "created") return undefined;
  const message = `no node named "${record.metadata.name}" has joined`;
  return { code: "Refused", message, remedy: 'Add it with "tend invite" and "tend join".' };
}

function keepsItsSpec({ record, previous }: Edit): ProblemData | undefined {
  if (!previous || isDeepStrictEqual(specIn(Node, record), specIn(Node, previous)))
    return undefined;
  const message = "a Node's roles, address and port are fixed when it joins";
  const remedy = 'Leave out its spec. "tend node promote" and "demote" change the role control.';
  return { code: "Refused", message, remedy };
}

function isTheOneConfig({ record }: Edit): ProblemData | undefined {
  if (record.metadata.name === CONFIG_NAME) return undefined;
  const message = `a cluster has one Config, and "${record.metadata.name}" is not its name`;
  return { code: "InvalidValue", message, remedy: `Name it "${CONFIG_NAME}".` };
}

function hasTarget({ record }: Edit): ProblemData | undefined {
  if (specIn(TaskBook, record).target) return undefined;
  const message = `${describeReference(referenceTo(record))} needs a target in a cluster`;
  return { code: "InvalidValue", message, remedy: 'Add "target: {all: true}", or use --local.' };
}

function dependsNotOnItself({ record }: Edit, world: World): ProblemData | undefined {
  const { namespace, name } = referenceTo(record);
  const precedentsOf = (other: string): string[] => {
    const taskBook = world.find(TaskBook, namespace, other);
    return taskBook ? precedentsIn(taskBook) : [];
  };
  const field = specIn(TaskBook, record).dependsOn ? "dependsOn" : "after";
  return dependencyCycle(name, precedentsOf, field);
}

function isNotEdited({ action, record }: Edit): ProblemData | undefined {
  if (action !== "configured") return undefined;
  const message = `${describeReference(referenceTo(record))} is a record, and cannot be edited`;
  return { code: "Refused", message, remedy: "Make a new one under another name." };
}

function namesItsTargets({ action, record }: Edit, world: World): ProblemData | undefined {
  const { reverts, retries, steps } = specIn(Run, record);
  if (action !== "created" || (reverts ?? retries ?? steps) !== undefined) return undefined;
  const { namespace = "" } = record.metadata;
  const { taskBook: name, nodes = [] } = specIn(Run, record);
  const taskBook = world.find(TaskBook, namespace, name);
  if (!taskBook) {
    const others = world.list(TaskBook, namespace);
    return notFound({ kind: TaskBook.name, namespace, name }, others).toData();
  }

  const targets = world.fleetOf(namespace).resolve(specIn(TaskBook, taskBook).target ?? {});
  const stranger = nodes.find((node) => !targets.includes(node));
  if (stranger === undefined) return undefined;
  const message = `TaskBook "${name}" does not target a node "${stranger}"`;
  return { code: "InvalidValue", message, remedy: didYouMean(stranger, targets) };
}

function namesItsPredecessor({ action, record }: Edit, world: World): ProblemData | undefined {
  const { namespace = "" } = record.metadata;
  const { taskBook, reverts, retries, nodes = [] } = specIn(Run, record);
  const name = reverts ?? retries;
  if (action !== "created" || name === undefined) return undefined;
  const reverted = world.find(Run, namespace, name);
  if (!reverted || name === record.metadata.name) {
    return notFound({ kind: Run.name, namespace, name }, world.list(Run, namespace)).toData();
  }
  const { taskBook: own, reason } = specIn(Run, reverted);
  const { environment, resource } = reverted.metadata.labels;
  if (resource !== undefined && (reason === "provisioning" || reason === "destroying")) {
    const message = `Run "${name}" is one of the Resource "${resource}", whose record would be wrong`;
    const remedy = `Use "tend env up ${environment}" or "tend env down ${environment}".`;
    return { code: "Refused", message, remedy };
  }
  if (own !== taskBook) {
    const message = `Run "${name}" is not one of TaskBook "${taskBook}"`;
    return { code: "InvalidValue", message, remedy: `Write "taskBook: ${own}".` };
  }
  const stranger = nodes.find((node) => !world.find(Node, "", node));
  if (stranger === undefined) return undefined;
  return notFound({ kind: Node.name, namespace: "", name: stranger }, world.list(Node)).toData();
}
