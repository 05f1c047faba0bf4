import { requireRoot, requireTools } from "../../../cli/dev/host/tools.ts";
import { removeLeftovers } from "./leftovers.ts";

export async function setup() {
  requireRoot();
  requireTools();
  await removeLeftovers();
}

export const teardown = removeLeftovers;
