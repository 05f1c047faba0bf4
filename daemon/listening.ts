import { once } from "node:events";
import type { Server } from "node:net";
import { joinHostPort } from "../apis/address.ts";
import { messageOf, Problem, systemCodeOf } from "../apis/problem.ts";

export async function listen(
  server: Server,
  what: string,
  host: string,
  port: number,
): Promise<void> {
  try {
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    const reason = systemCodeOf(cause) ?? messageOf(cause);
    throw new Problem({
      code: "Environment",
      message: `${what} cannot listen on ${joinHostPort(host, port)} (${reason})`,
      remedy: "Free that port, and check that the address is one of this host's.",
      cause,
    });
  }
}
