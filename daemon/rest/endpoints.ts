import type { State } from "../state/state.ts";
import { catalogEndpoints } from "./catalog.ts";
import { clusterEndpoints } from "./cluster.ts";
import type { Endpoint } from "./endpoint.ts";
import { objectEndpoints } from "./objects.ts";
import { openEndpoints } from "./open.ts";
import { runEndpoints } from "./runs.ts";
import { serviceEndpoints } from "./services.ts";

export function endpointsOf(state: State): Endpoint[] {
  const guarded = [
    ...clusterEndpoints(),
    ...objectEndpoints(),
    ...runEndpoints(),
    ...serviceEndpoints(),
    ...catalogEndpoints(),
  ];
  return [...openEndpoints(state, guarded), ...guarded];
}
