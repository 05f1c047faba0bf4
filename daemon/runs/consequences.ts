// What an apply leads to, beyond the objects that it is given.
import { ClusterVariable } from "../../apis/kinds/cluster-variable.ts";
import { ClusterVariablesBinding } from "../../apis/kinds/cluster-variables-binding.ts";
import { Component } from "../../apis/kinds/component.ts";
import { CronJob } from "../../apis/kinds/cron-job.ts";
import type { Kind } from "../../apis/kinds/kind.ts";
import { Namespace } from "../../apis/kinds/namespace.ts";
import { NodeGroup } from "../../apis/kinds/node-group.ts";
import { Node } from "../../apis/kinds/node.ts";
import { RoleBinding } from "../../apis/kinds/role-binding.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import { Service } from "../../apis/kinds/service.ts";
import type { Target } from "../../apis/kinds/target.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { Trigger } from "../../apis/kinds/trigger.ts";
import { User } from "../../apis/kinds/user.ts";
import { Variable } from "../../apis/kinds/variable.ts";
import { describeReference, referenceTo } from "../../apis/object.ts";
import { nearest } from "../../apis/suggest.ts";
import { warningsOfBounds } from "../access/territory.ts";
import { blindTriggers } from "../automation/admission.ts";
import type { Edit } from "../objects/edits.ts";
import type { Cache } from "../state/cache.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";
import { targetsOf } from "./jobs.ts";
import { NamespaceInputs } from "./pins.ts";

const MOST_WARNINGS = 20;

export interface SetOff {
  taskBook: ObjectRecord;
  nodes: string[];
}

/** The other continuous TaskBooks, on the nodes where these edits would change their inputs. */
export function runsSetOff(
  cache: Cache,
  before: World,
  edits: readonly Edit[],
  deleted: readonly ObjectRecord[] = [],
): SetOff[] {
  const isSame = edits.every((edit) => edit.action === "unchanged" && !edit.keyChanges?.length);
  if (isSame && deleted.length === 0) return [];
  const records = edits.map(({ record }) => record);
  const after = before.with(records, deleted);
  const given = new Set([...records, ...deleted].map(({ metadata }) => metadata.uuid));

  const affectedNodes = (taskBook: ObjectRecord): string[] => {
    const { name, namespace = "" } = taskBook.metadata;
    const targetsBefore = new Set(targetsOf(before, taskBook));
    return targetsOf(after, taskBook).filter((node) => {
      const reads = cache.applied.get(`${namespace}/${name}/${node}`)?.reads;
      if (!targetsBefore.has(node)) return true;
      // Of a node that has yet to report, nothing can be said.
      if (reads === undefined || reads === "everything") return false;
      const seenIn = (world: World): string =>
        NamespaceInputs.of(world, namespace).fingerprint(taskBook.body, node, reads);
      return seenIn(before) !== seenIn(after);
    });
  };
  return cache.objects
    .rows(`${TaskBook.name}/`)
    .map(({ value }) => value)
    .filter((taskBook) => !given.has(taskBook.metadata.uuid))
    .filter((taskBook) => specIn(TaskBook, taskBook).mode === "continuous")
    .map((taskBook) => ({ taskBook, nodes: affectedNodes(taskBook) }))
    .filter(({ nodes }) => nodes.length > 0);
}

/** An object may name a node, a group or the like that comes later, but more often that is a slip. */
export function unknownTargets(before: World, edits: readonly Edit[]): string[] {
  const world = before.with(edits.map(({ record }) => record));
  const strangers = edits.flatMap(({ record }) =>
    mentionsIn(record).flatMap((mention) => {
      const kind: Kind = MENTIONED[mention.what];
      const namespace = kind.scope === "global" ? "" : referenceTo(record).namespace;
      return world.find(kind, namespace, mention.name)
        ? []
        : { record, kind, namespace, ...mention };
    }),
  );
  const warnings = strangers.slice(0, MOST_WARNINGS).map((stranger) => {
    const { record, kind, namespace, verb, what, name } = stranger;
    const known = world.list(kind, namespace).map(({ metadata }) => metadata.name);
    const guess = nearest(name, known);
    const hint = guess === undefined ? "" : `; did you mean "${guess}"?`;
    const object = describeReference(referenceTo(record));
    return `${object} ${verb} the ${what} "${name}", which does not exist${hint}`;
  });
  const others = [...warningsOfBounds(edits, world), ...blindTriggers(edits, world)];
  return [...warnings, ...others].slice(0, MOST_WARNINGS);
}

const MENTIONED = {
  node: Node,
  group: NodeGroup,
  ClusterVariable,
  namespace: Namespace,
  User,
  Service,
} satisfies Record<string, Kind>;

interface Mention {
  verb: "targets" | "binds" | "is a version of";
  what: keyof typeof MENTIONED;
  name: string;
}

function mentionsIn(record: ObjectRecord): Mention[] {
  const each = (verb: Mention["verb"], what: Mention["what"], names: string[] = []): Mention[] =>
    names.map((name) => ({ verb, what, name }));
  if (record.kind === ClusterVariablesBinding.name) {
    const { variables, namespaces } = specIn(ClusterVariablesBinding, record);
    return [
      ...each("binds", "ClusterVariable", variables),
      ...each("binds", "namespace", namespaces),
    ];
  }
  if (record.kind === Component.name)
    return each("is a version of", "Service", [specIn(Component, record).service]);
  if (record.kind === RoleBinding.name)
    return each("binds", "User", specIn(RoleBinding, record).users);
  const kind = [TaskBook, Variable, ClusterVariable, Secret, CronJob, Trigger].find(
    ({ name }) => name === record.kind,
  );
  const { nodes, groups } = (kind && specIn<{ target?: Target }>(kind, record).target) ?? {};
  return [...each("targets", "node", nodes), ...each("targets", "group", groups)];
}
