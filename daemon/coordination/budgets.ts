import { NodeGroup } from "../../apis/kinds/node-group.ts";
import { specIn, type World } from "../state/world.ts";

/** A NodeGroup that has `maxDisrupted`. */
export interface Budget {
  group: string;
  most: number;
  members: ReadonlySet<string>;
}

const known = new WeakMap<World, Budget[]>();

export function budgetsIn(world: World): Budget[] {
  const budgets =
    known.get(world) ??
    world.list(NodeGroup).flatMap((record) => {
      const [group, most] = [record.metadata.name, specIn(NodeGroup, record).maxDisrupted];
      const members = world.fleet.groups.get(group) ?? new Set<string>();
      return most === undefined ? [] : [{ group, most, members }];
    });
  known.set(world, budgets);
  return budgets;
}

export function isBudgeted(world: World, node: string): boolean {
  return budgetsIn(world).some(({ members }) => members.has(node));
}
