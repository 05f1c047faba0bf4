import {
  Health,
  HealthCheckResponse_ServingStatus as Serving,
} from "../../apis/generated/grpc/health/v1/health_pb.ts";
import { Problem } from "../../apis/problem.ts";
import type { State } from "../state/state.ts";
import { streaming, unary, type Route } from "./route.ts";

const IDLE_CHECK_MS = 60_000;

/** gRPC's standard health service. The peer is as well as its reach to the store. */
export function healthRoutes(state: State, others: readonly Route[]): Route[] {
  const services = new Set(["", ...others.map(({ method }) => method.parent.typeName)]);
  const statusOf = (service: string): Serving => {
    if (!services.has(service)) return Serving.SERVICE_UNKNOWN;
    return state.isWell ? Serving.SERVING : Serving.NOT_SERVING;
  };

  return [
    unary(Health.method.check, ({ service }) => {
      if (services.has(service)) return Promise.resolve({ status: statusOf(service) });
      const message = `there is no service "${service}"`;
      throw new Problem({ code: "NotFound", message, remedy: "Leave the service empty." });
    }),

    streaming(Health.method.watch, async function* ({ service }, { signal }) {
      let sent: Serving | undefined;
      while (!signal.aborted) {
        if (statusOf(service) !== sent) yield { status: (sent = statusOf(service)) };
        await state.cache.changed.until(() => statusOf(service) !== sent, IDLE_CHECK_MS, signal);
      }
    }),
  ];
}
