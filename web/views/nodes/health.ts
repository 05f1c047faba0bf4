import type { Kinds, Stored } from "../../api/objects.ts";

/** The worst first. */
export const HEALTHS = ["dead", "suspect", "degraded", "unknown", "left", "alive"];

/** A node is degraded if it is alive, and a part of its daemon is not well. */
export function healthOf({ status }: Kinds["nodes"]): string {
  const { health = "unknown", parts = {} } = status ?? {};
  return health === "alive" && Object.values(parts).includes(false) ? "degraded" : health;
}

export function labelsOf({ metadata }: Pick<Stored, "metadata">): string[] {
  return Object.entries(metadata.labels ?? {}).map(([key, value]) => `${key}=${value}`);
}
