import { Peers } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Runs } from "../../apis/generated/tend/v1alpha/runs_pb.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { followJob } from "../runs/following.ts";
import type { ProgressHub } from "../runs/progress.ts";
import { jobId } from "../runs/run-records.ts";
import type { State } from "../state/state.ts";
import { streaming, type Route } from "./route.ts";

export function runRoutes(state: State, hub: ProgressHub): Route[] {
  return [
    streaming(Runs.method.follow, "operators", ({ namespace, name }, { signal }) =>
      followJob(state, hub, jobId({ namespace: namespace || DEFAULT_NAMESPACE, name }), signal),
    ),
    streaming(Peers.method.relayProgress, "controlPeers", ({ job }, { signal }) =>
      hub.local(job, signal),
    ),
  ];
}
