// The rules for what starts TaskBooks, where they concern other objects.
import { CronJob } from "../../apis/kinds/cron-job.ts";
import { FunctionKind } from "../../apis/kinds/function.ts";
import type { Kind } from "../../apis/kinds/kind.ts";
import { Namespace } from "../../apis/kinds/namespace.ts";
import { Resource } from "../../apis/kinds/resource.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { Trigger } from "../../apis/kinds/trigger.ts";
import { wrongMode, type Work } from "../../apis/kinds/work.ts";
import { Zone } from "../../apis/kinds/zone.ts";
import {
  describeReference,
  referenceTo,
  SYSTEM_NAMESPACE,
  type TendObject,
} from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { didYouMean, nearest } from "../../apis/suggest.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import type { Edit } from "../objects/edits.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";

const STARTERS: Kind<Work>[] = [CronJob, Trigger];

export function namesItsTaskBooks({ record }: Edit, world: World): ProblemData | undefined {
  const { namespace, names } = taskBooksOf(record);
  for (const name of names) {
    const taskBook = world.find(TaskBook, namespace, name);
    const problem = taskBook
      ? withoutMode(taskBook, record)
      : missing(world, record, { kind: TaskBook, namespace, name });
    if (problem) return problem;
  }
  return undefined;
}

export function namesItsFunction({ record }: Edit, world: World): ProblemData | undefined {
  const { namespace } = referenceTo(record);
  const kind = STARTERS.find(({ name }) => name === record.kind);
  const name = kind && specIn(kind, record).function;
  if (name === undefined || world.find(FunctionKind, namespace, name)) return undefined;
  return missing(world, record, { kind: FunctionKind, namespace, name });
}

export function statesItsModeIfNamed({ record }: Edit, world: World): ProblemData | undefined {
  const { namespace, name } = referenceTo(record);
  if (specIn(TaskBook, record).mode === "manual") return undefined;
  const neighbours = [...STARTERS, Resource].flatMap((it) => world.list(it, namespace));
  const starters = [...neighbours, ...world.list(Zone)];
  const naming = starters.filter((it) => {
    const named = taskBooksOf(it);
    return named.namespace === namespace && named.names.includes(name);
  });
  return naming.map((starter) => withoutMode(record, starter)).find(Boolean);
}

/** Warnings of Triggers that wait for Events which their namespace is never shown. */
export function blindTriggers(edits: readonly Edit[], world: World): string[] {
  return edits.flatMap(({ record }) => {
    const { kind, namespace } = referenceTo(record);
    if (kind !== Trigger.name || namespace === SYSTEM_NAMESPACE) return [];
    const glob = specIn(Trigger, record).event.find((it) => it.startsWith("node/"));
    const home = world.find(Namespace, "", namespace);
    if (glob === undefined || (home && specIn(Namespace, home).systemEvents)) return [];
    return [
      `${describeReference(referenceTo(record))} will not see tend's ${glob}, which is raised in ` +
        `"system", unless the Namespace "${namespace}" has "systemEvents: true"`,
    ];
  });
}

function taskBooksOf(starter: ObjectRecord): { namespace: string; names: string[] } {
  const provision = starter.kind === Zone.name && specIn(Zone, starter).provision;
  if (provision) return { namespace: provision.namespace, names: [provision.taskBook] };
  if (starter.kind === Resource.name) {
    const { provision: up, destroy: down } = specIn(Resource, starter);
    const names = [up, down].flatMap((work) => work?.taskBook ?? []);
    return { namespace: referenceTo(starter).namespace, names };
  }
  const kind = STARTERS.find(({ name }) => name === starter.kind);
  const names = (kind && specIn(kind, starter).taskBooks) ?? [];
  return { namespace: referenceTo(starter).namespace, names };
}

function withoutMode(taskBook: ObjectRecord, starter: ObjectRecord): ProblemData | undefined {
  if (specIn(TaskBook, taskBook).mode === "manual") return undefined;
  const withSpec = (it: ObjectRecord): TendObject => ({ ...it, spec: decodeMap(it.body.spec) });
  return wrongMode(withSpec(taskBook), withSpec(starter));
}

function missing(
  world: World,
  starter: ObjectRecord,
  { kind, namespace, name }: { kind: Kind; namespace: string; name: string },
): ProblemData {
  const reference = referenceTo(starter);
  const names = world.list(kind, namespace).map(({ metadata }) => metadata.name);
  return {
    code: "NotFound",
    message: `${describeReference(reference)} runs a ${kind.name} "${name}", and there is none`,
    remedy: nearest(name, names) ? didYouMean(name, names) : "Apply the two together.",
  };
}
