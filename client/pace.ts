const NODES_AT_FULL_SPEED = 64;
const SLOWEST = 16;

/**
 * How many times longer than usual a node waits between pings, for answers, and before it dials again.
 * At the usual pace, a large fleet that loses its connections dials faster than the peers can answer,
 * and never gets them back. It is a power of two, so that it seldom changes.
 */
export function paceFor(nodes: number): number {
  const pace = 2 ** Math.floor(Math.log2(nodes / NODES_AT_FULL_SPEED));
  return Math.min(Math.max(pace, 1), SLOWEST);
}
