import { Automation } from "../../apis/generated/tend/v1alpha/automation_pb.ts";
import { CronJob } from "../../apis/kinds/cron-job.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { decodeValue } from "../../apis/values/codec.ts";
import { proposeRunNow } from "../automation/cron-runs.ts";
import { emitEvent } from "../events/emitting.ts";
import { resolveReference } from "../objects/reading.ts";
import type { State } from "../state/state.ts";
import type { Writer } from "../state/writer.ts";
import { unary, type Route } from "./route.ts";

export function automationRoutes(state: State, writer: Writer): Route[] {
  return [
    unary(Automation.method.emit, (request) => {
      const { namespace, type, summary, node, data, labels, requestId } = request;
      const spec = {
        type,
        summary,
        node: node || undefined,
        data: data === "" ? undefined : decodeValue(data),
        labels,
      };
      return emitEvent(state, namespace || DEFAULT_NAMESPACE, spec, requestId || undefined);
    }),

    unary(Automation.method.runCronJob, (request, { caller }) => {
      const reference = resolveReference({ ...request, kind: CronJob.name });
      return writer.write(request.requestId, (world) =>
        proposeRunNow(state, world, reference, caller.name),
      );
    }),
  ];
}
