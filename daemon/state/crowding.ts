import type { Tables } from "./tables.ts";

/** In a smaller cluster, looking at every node takes less than a timer does. */
const FEW_NODES = 50;
const REST_MS_PER_NODE = 0.25;

/** How long work that each node sets off is gathered, so that a run's cost is linear in its nodes. */
export function restMsOf({ nodes }: Pick<Tables, "nodes">): number {
  const count = nodes.sizeOf("");
  return count < FEW_NODES ? 0 : count * REST_MS_PER_NODE;
}
