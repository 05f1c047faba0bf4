// What keeps an object from being changed or deleted just now, as opposed to being wrong in itself.
import { needOfEnvironments, refuseMovesWhileUp } from "../environments/holds.ts";
import type { Obstacle } from "../environments/obstacles.ts";
import { needOf, refuseSecondDeploys } from "../services/holds.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { Tables } from "../state/tables.ts";
import type { World } from "../state/world.ts";
import type { Edit } from "./edits.ts";

export function refuseUntimely(tables: Tables, edits: readonly Edit[]): void {
  refuseSecondDeploys(tables, edits);
  refuseMovesWhileUp(tables, edits);
}

/** `remaining` is the world without all that is to be deleted. */
export function reasonToKeep(
  tables: Tables,
  remaining: World,
  record: ObjectRecord,
): Obstacle | undefined {
  return needOf(tables, remaining, record) ?? needOfEnvironments(tables, remaining, record);
}
