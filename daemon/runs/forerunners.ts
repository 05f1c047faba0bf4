// `after`: the TaskBooks that one comes after, directly or through others.
import { reachedFrom } from "../../apis/dependencies.ts";
import { digestOf } from "../../apis/digest.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { Tables } from "../state/tables.ts";
import { specIn, type World } from "../state/world.ts";

const known = new WeakMap<World, WeakMap<ObjectRecord, string[]>>();

/** Their names, the earliest first. Some may not exist. */
export function forerunnersIn(world: World, taskBook: ObjectRecord): string[] {
  const { after } = specIn(TaskBook, taskBook);
  if (!after) return [];
  const ofWorld = known.get(world) ?? new WeakMap<ObjectRecord, string[]>();
  const names =
    ofWorld.get(taskBook) ??
    reachedFrom(after, (name) => {
      const other = world.find(TaskBook, taskBook.metadata.namespace ?? "", name);
      return (other && specIn(TaskBook, other).after) ?? [];
    });
  known.set(world, ofWorld.set(taskBook, names));
  return names;
}

/** Those that its `dependsOn` and `after` name. */
export function precedentsIn(taskBook: ObjectRecord): string[] {
  const { dependsOn = [], after = [] } = specIn(TaskBook, taskBook);
  return [...dependsOn, ...after];
}

/** Changes whenever one that it comes after runs on the node again. */
export function runsBefore(
  cache: Tables,
  world: World,
  taskBook: ObjectRecord,
  node: string,
): string | undefined {
  const { namespace = "" } = taskBook.metadata;
  const jobs = forerunnersIn(world, taskBook).flatMap(
    (name) => cache.applied.get(`${namespace}/${name}/${node}`)?.job ?? [],
  );
  return jobs.length > 0 ? digestOf(jobs.join()) : undefined;
}
