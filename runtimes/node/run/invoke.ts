import type { IncomingMessage, ServerResponse } from "node:http";
import { paramsOf, requestFrom } from "./request.ts";
import { send } from "./response.ts";

export type Handler = (request: Request, context: { params: Record<string, string> }) => unknown;

/** Has the function answer one request. Rejects if it fails to. */
export async function invoke(
  handler: Handler,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
): Promise<void> {
  const caller = new AbortController();
  const request = requestFrom(incoming, outgoing, caller.signal);
  outgoing.on("close", () => {
    // Naming the request keeps it alive: once it is collected, its signal no longer follows ours.
    if (!outgoing.writableFinished && !request.signal.aborted) caller.abort();
  });
  try {
    const result = await handler(request, { params: paramsOf(incoming) });
    if (!(result instanceof Response)) {
      const kind = result === null ? "null" : typeof result;
      throw new TypeError(`The function must return a Response, but returned ${kind}`);
    }
    await send(result, outgoing);
  } catch (error) {
    const gaveUpWithCaller = caller.signal.aborted && error === caller.signal.reason;
    if (!gaveUpWithCaller) throw error;
  }
}
