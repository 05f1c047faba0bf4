import { Problem } from "../apis/problem.ts";
import { Client } from "../client/client.ts";
import { isEndpoint, readConfig } from "../client/config.ts";
import type { ClusterOptions } from "./options.ts";
import { warn } from "./output/terminal.ts";

/** Runs `use` with a client of the configured cluster, and hangs up afterwards. */
export async function withClient<Result>(
  { endpoint }: Pick<ClusterOptions, "endpoint">,
  use: (client: Client) => Promise<Result>,
): Promise<Result> {
  if (endpoint !== undefined && !isEndpoint(endpoint)) {
    const message = `"${endpoint}" is not the address of a control peer`;
    throw new Problem({ code: "Usage", message, remedy: "Write it as host:port." });
  }
  const config = readConfig();
  const { credentials } = config;
  const client = new Client(endpoint ? { credentials, endpoints: [endpoint] } : config);
  try {
    return await use(client);
  } finally {
    client.close();
  }
}

let hasWarned = false;

/** For reads, which are better old than absent when quorum is lost. */
export const WARN_IF_STALE = {
  onStale: (): void => {
    if (!hasWarned) warn("the store has lost quorum, so this is what one peer last knew");
    hasWarned = true;
  },
};
