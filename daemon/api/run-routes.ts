import { Peers } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Runs } from "../../apis/generated/tend/v1alpha/runs_pb.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { followJob } from "../runs/following.ts";
import { readLogs } from "../runs/logs.ts";
import type { ProgressHub } from "../runs/progress.ts";
import type { Questions } from "../runs/questions.ts";
import { jobId } from "../runs/run-records.ts";
import type { State } from "../state/state.ts";
import { streaming, type Route } from "./route.ts";

export function runRoutes(state: State, hub: ProgressHub): Route[] {
  return [
    streaming(Runs.method.follow, "operators", (request, { signal }) =>
      followJob(state, hub, jobOf(request), signal),
    ),
    streaming(Peers.method.relayProgress, "controlPeers", ({ job }, { signal }) =>
      hub.local(job, signal),
    ),
  ];
}

export function logRoutes(state: State, questions: Questions): Route[] {
  return [
    streaming(Runs.method.logs, "operators", (request, { signal }) =>
      readLogs(state, questions, { ...request, job: jobOf(request) }, signal),
    ),
  ];
}

function jobOf({ namespace, name }: { namespace: string; name: string }): string {
  return jobId({ namespace: namespace || DEFAULT_NAMESPACE, name });
}
