// Keeps each namespace to its nodes. Targets are resolved within them; these are the refusals.
import { Node } from "../../apis/kinds/node.ts";
import type { Target } from "../../apis/kinds/target.ts";
import { describeReference, referenceTo } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { Beacon } from "../../apis/kinds/beacon.ts";
import { CronJob } from "../../apis/kinds/cron-job.ts";
import type { Kind } from "../../apis/kinds/kind.ts";
import { Run } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { Trigger } from "../../apis/kinds/trigger.ts";
import type { Edit } from "../objects/edits.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";

const WORKING_KINDS: Kind<{ target?: Target }>[] = [TaskBook, Run, Beacon, CronJob, Trigger];

/** Why a namespace may have nothing done on a node that exists. */
export function outOfBounds(
  world: World,
  namespace: string,
  node: string,
): ProblemData | undefined {
  if (world.fleetOf(namespace).has(node) || !world.find(Node, "", node)) return undefined;
  return {
    code: "Refused",
    message: `the namespace "${namespace}" may not use the node ${node}`,
    remedy: remedyFor(namespace),
  };
}

/** A node that is named outright is refused, where one that is only selected is passed over. */
export function staysInBounds({ record, action }: Edit, world: World): ProblemData | undefined {
  const target = action === "unchanged" ? undefined : targetOf(record);
  const { namespace } = referenceTo(record);
  // One command that ran nowhere must not pass for a success.
  const isStranded = record.kind === Run.name && target && reachesOnlyOthers(world, record, target);
  const named = isStranded ? world.fleet.resolve(target) : (target?.nodes ?? []);
  return named.map((node) => outOfBounds(world, namespace, node)).find(Boolean);
}

export function warningsOfBounds(edits: readonly Edit[], world: World): string[] {
  return edits.flatMap(({ record }) => {
    const target = targetOf(record);
    if (!target || !reachesOnlyOthers(world, record, target)) return [];
    const reference = referenceTo(record);
    const object = describeReference(reference);
    return `${object} targets no node that its namespace may use. ${remedyFor(reference.namespace)}`;
  });
}

function reachesOnlyOthers(world: World, { metadata }: ObjectRecord, target: Target): boolean {
  const own = world.fleetOf(metadata.namespace).resolve(target);
  return own.length === 0 && world.fleet.resolve(target).length > 0;
}

function targetOf(record: ObjectRecord): Target | undefined {
  const kind = WORKING_KINDS.find(({ name }) => name === record.kind);
  return kind && specIn(kind, record).target;
}

function remedyFor(namespace: string): string {
  return `An administrator can widen "nodes" in the Namespace "${namespace}".`;
}
