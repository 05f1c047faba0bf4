// What an apply leads to, beyond the objects that it is given.
import type { Target } from "../../apis/kinds/target.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { Variable } from "../../apis/kinds/variable.ts";
import { describeReference, referenceTo } from "../../apis/object.ts";
import { nearest } from "../../apis/suggest.ts";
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
export function runsSetOff(cache: Cache, before: World, edits: readonly Edit[]): SetOff[] {
  if (edits.every(({ action }) => action === "unchanged")) return [];
  const after = before.with(edits.map(({ record }) => record));
  const given = new Set(edits.map(({ record }) => record.metadata.uuid));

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

/** A target may name a node or a group that comes later, but more often that is a slip. */
export function unknownTargets(before: World, edits: readonly Edit[]): string[] {
  const { fleet } = before.with(edits.map(({ record }) => record));
  const known = { node: fleet.nodes.map(({ name }) => name), group: [...fleet.groups.keys()] };
  const strangers = edits.flatMap(({ record }) => {
    const kind = [TaskBook, Variable].find(({ name }) => name === record.kind);
    const { nodes = [], groups = [] } =
      (kind && specIn<{ target?: Target }>(kind, record).target) ?? {};
    const named = [
      ...nodes.map((name) => ({ record, what: "node", name }) as const),
      ...groups.map((name) => ({ record, what: "group", name }) as const),
    ];
    return named.filter(({ what, name }) => !known[what].includes(name));
  });
  return strangers.slice(0, MOST_WARNINGS).map(({ record, what, name }) => {
    const guess = nearest(name, known[what]);
    const hint = guess === undefined ? "" : `; did you mean "${guess}"?`;
    const object = describeReference(referenceTo(record));
    return `${object} targets the ${what} "${name}", which does not exist${hint}`;
  });
}
