import { Peers } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Runs } from "../../apis/generated/tend/v1alpha/runs_pb.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { isMet } from "../access/roles.ts";
import { resolveReference } from "../objects/reading.ts";
import { followJob } from "../runs/following.ts";
import { endHold } from "../runs/hold.ts";
import { cancelRun, pauseObject, releaseNode, resumeObject } from "../runs/interventions.ts";
import { readLogs } from "../runs/logs.ts";
import type { ProgressHub } from "../runs/progress.ts";
import type { Questions } from "../runs/questions.ts";
import { newPause, restraintsIn, slotsOf } from "../runs/restraints.ts";
import { jobId } from "../runs/run-records.ts";
import type { State } from "../state/state.ts";
import { streaming, unary, type Route } from "./route.ts";

export function runRoutes(state: State, hub: ProgressHub): Route[] {
  return [
    streaming(Runs.method.follow, (request, { signal }) =>
      followJob(state, hub, { id: jobOf(request), once: request.once }, signal),
    ),
    streaming(Peers.method.relayProgress, ({ job }, { signal }) => hub.local(job, signal)),
    ...interventionRoutes(state),
  ];
}

export function logRoutes(state: State, questions: Questions): Route[] {
  return [
    streaming(Runs.method.logs, (request, { signal }) =>
      readLogs(state, questions, { ...request, job: jobOf(request) }, signal),
    ),
  ];
}

function interventionRoutes(state: State): Route[] {
  return [
    unary(Runs.method.cancel, async (request, { caller }) => ({
      isCancelled: await cancelRun(state, jobOf(request), caller.name),
    })),

    unary(Runs.method.release, async ({ node }) => ({
      released: slotsOf(state.cache, node, await releaseNode(state, node)),
    })),

    unary(Runs.method.pause, async (request, { caller }) => {
      const reference = resolveReference(request);
      const pause = newPause(caller.name, request.reason, request.forMs);
      await pauseObject(state, reference, pause);
      return { pause: { ...reference, ...pause } };
    }),

    unary(Runs.method.resume, async (request) => ({
      wasPaused: await (request.kind === ""
        ? endHold(state)
        : resumeObject(state, resolveReference(request))),
    })),

    unary(Runs.method.listRestraints, (_, { caller }) => {
      const { pauses, slots } = restraintsIn(state.cache);
      const isVisible = ({ namespace }: { namespace: string }): boolean =>
        namespace === "" || isMet(state.world, caller.name, { role: "viewer", namespace });
      return Promise.resolve({ pauses: pauses.filter(isVisible), slots: slots.filter(isVisible) });
    }),
  ];
}

function jobOf({ namespace, name }: { namespace: string; name: string }): string {
  return jobId({ namespace: namespace || DEFAULT_NAMESPACE, name });
}
