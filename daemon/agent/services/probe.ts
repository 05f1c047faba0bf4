// One readiness or liveness check.
import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { connect as connectHttp2, type IncomingHttpHeaders } from "node:http2";
import { connect } from "node:net";
import { joinHostPort, type Endpoint } from "../../../apis/address.ts";
import { FIRST_BAD_STATUS } from "../../../apis/http-status.ts";
import type { Check, ComponentSpec } from "../../../apis/kinds/component.ts";
import { messageOf, systemCodeOf } from "../../../apis/problem.ts";
import { formatDuration } from "../../../apis/schema/units.ts";

const HEADERS = { "user-agent": "tend-check" };

/** Why it has failed, if it has. */
export async function probe(
  endpoint: Endpoint,
  { path, timeout }: Check,
  protocol: ComponentSpec["protocol"],
): Promise<string | undefined> {
  const signal = AbortSignal.timeout(timeout);
  try {
    if (path === undefined) {
      await knock(endpoint, signal);
      return undefined;
    }
    const status = await (protocol === "h2c" ? askByHttp2 : ask)(endpoint, path, signal);
    return status < FIRST_BAD_STATUS ? undefined : `${path} answers ${status}`;
  } catch (error) {
    if (signal.aborted) return `it does not answer within ${formatDuration(timeout)}`;
    const isClosed = [error, (error as Error).cause].some(
      (it) => systemCodeOf(it) === "ECONNREFUSED",
    );
    return isClosed ? "nothing listens on its $PORT" : messageOf(error);
  }
}

async function knock(endpoint: Endpoint, signal: AbortSignal): Promise<void> {
  const socket = connect(endpoint).on("error", () => undefined);
  await once(socket, "connect", { signal }).finally(() => socket.destroy());
}

async function ask(endpoint: Endpoint, path: string, signal: AbortSignal): Promise<number> {
  const request = get({ ...endpoint, path, headers: HEADERS, agent: false, signal });
  request.on("error", () => undefined);
  const [response] = (await once(request, "response")) as [IncomingMessage];
  response.on("error", () => undefined).resume();
  return response.statusCode ?? 0;
}

async function askByHttp2(endpoint: Endpoint, path: string, signal: AbortSignal): Promise<number> {
  const session = connectHttp2(`http://${joinHostPort(endpoint.host, endpoint.port)}`);
  session.on("error", () => undefined);
  try {
    const stream = session.request({ ":path": path, ...HEADERS }).on("error", () => undefined);
    const [headers] = (await once(stream, "response", { signal })) as [IncomingHttpHeaders];
    return Number(headers[":status"]);
  } finally {
    session.destroy();
  }
}
