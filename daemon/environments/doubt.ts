// A node that a Run has given up on may still be at work, and goes on when it is back.
import { Node } from "../../apis/kinds/node.ts";
import { isOwed } from "../runs/gates.ts";
import { jobId } from "../runs/run-records.ts";
import type { State } from "../state/state.ts";
import { nameOf } from "../state/table.ts";
import type { Member } from "./layout.ts";

/** The nodes that have begun a Resource's Run, and have neither reported nor been removed. */
export function nodesInDoubt({ cache, world }: State, { record }: Member, run = ""): string[] {
  const job = jobId({ namespace: record.metadata.namespace ?? "", name: run });
  return cache.results
    .inGroup(job)
    .map(({ id }) => nameOf(id))
    .filter((node) => isOwed(cache, job, node) && world.find(Node, "", node));
}
