// One look at a status endpoint.
import { once } from "node:events";
import { connect } from "node:net";
import type { NodeStatus } from "../../../apis/kinds/node.ts";
import { isPollable, type StatusEndpoint } from "../../../apis/kinds/status-endpoint.ts";
import type { EndpointStatus } from "../../../apis/kinds/status-endpoint.ts";
import { systemCodeOf } from "../../../apis/problem.ts";
import { formatDuration } from "../../../apis/schema/units.ts";
import { sendRequest } from "../../outgoing.ts";

export type Verdict = Omit<EndpointStatus, "endpoint">;

export interface Probe {
  /** With its templates rendered. */
  endpoint: StatusEndpoint;
  token?: string;
  /** Fires when its time is up. */
  signal: AbortSignal;
}

export function labelOf({ url, consul, node }: StatusEndpoint): string {
  return url ?? (consul ? `consul:${consul.service}` : `node:${node}`);
}

/** One that is only suspected may well answer yet. */
export function verdictOnNode(health: NodeStatus["health"] | undefined): Verdict {
  if (health === undefined) return { health: "missing", reason: "there is no such node" };
  if (health === "alive" || health === "suspect") return { health: "healthy" };
  return { health: "unhealthy", reason: health === "dead" ? "it is dead" : "it has left" };
}

export function headersOf({ token }: Probe): Record<string, string> {
  return token === undefined ? {} : { authorization: `Bearer ${token}` };
}

/** A reason never quotes the answer: it would differ each time, and viewers are not owed it. */
export async function pollUrl(probe: Probe): Promise<Verdict> {
  const { url: written = "", ca, timeout } = probe.endpoint;
  if (!isPollable(written)) return { health: "unknown", reason: "that is not a URL to poll" };
  const url = new URL(written);
  const { signal } = probe;
  try {
    if (url.protocol === "tcp:") return await knock(url, signal);
    const response = await sendRequest(url, { headers: headersOf(probe), ca, signal });
    response.destroy();
    const { statusCode = 0 } = response;
    if (statusCode >= 200 && statusCode < 300) return { health: "healthy" };
    return { health: "unhealthy", reason: `it answers ${statusCode}` };
  } catch (error) {
    const late = `it does not answer within ${formatDuration(timeout)}`;
    return { health: "unhealthy", reason: signal.aborted ? late : `it ${unreachable(error)}` };
  }
}

export function unreachable(error: unknown): string {
  return `cannot be reached (${systemCodeOf(error) ?? "no connection"})`;
}

async function knock({ hostname, port }: URL, signal: AbortSignal): Promise<Verdict> {
  const socket = connect({ host: hostname.replace(/^\[|\]$/g, ""), port: Number(port) });
  try {
    await once(socket, "connect", { signal });
    return { health: "healthy" };
  } finally {
    socket.on("error", () => undefined).destroy();
  }
}
