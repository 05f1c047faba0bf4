import { accessSync, constants } from "node:fs";
import { dirname } from "node:path";
import { messageOf, Problem } from "../apis/problem.ts";
import { Client } from "../client/client.ts";
import { isEndpoint, type ClientConfig } from "../client/config.ts";
import { currentConfig, forgetConfig } from "./current-config.ts";
import type { ClusterOptions } from "./options.ts";
import { warn } from "./output/terminal.ts";

let hasWarned = false;

/** Runs `use` with a client of the configured cluster, and hangs up afterwards. */
export async function withClient<Result>(
  { endpoint }: Pick<ClusterOptions, "endpoint">,
  use: (client: Client) => Promise<Result>,
): Promise<Result> {
  if (endpoint !== undefined && !isEndpoint(endpoint)) {
    const message = `"${endpoint}" is not the address of a control peer`;
    throw new Problem({ code: "Usage", message, remedy: "Write it as host:port." });
  }
  hasWarned = false;
  const config = currentConfig();
  const { credentials } = config;
  const client = new Client(endpoint ? { credentials, endpoints: [endpoint] } : config);
  try {
    const result = await use(client);
    if (client.users.isRenewalDue && (credentials.cert ?? credentials.token))
      await renew(client, config);
    return result;
  } finally {
    client.close();
  }
}

/** The command has done its work, so this failing is no failure of it. */
async function renew({ users }: Client, { path, credentials }: ClientConfig): Promise<void> {
  try {
    const { storeRenewal } = await import("../client/config-writing.ts");
    // The cluster counts a user as renewed once it has issued, so that must not be in vain.
    accessSync(dirname(path), constants.W_OK);
    storeRenewal(path, credentials.cert ? await users.renew() : { ca: await users.trust() });
    forgetConfig();
  } catch (error) {
    warn(
      `the ${credentials.cert ? "certificate" : "CA"} in ${path} is due for renewal, which failed: ${messageOf(error)}`,
    );
  }
}

/** For reads, which are better old than absent when quorum is lost. */
export const WARN_IF_STALE = {
  onStale: (): void => {
    if (!hasWarned) warn("the store has lost quorum, so this is what one peer last knew");
    hasWarned = true;
  },
};
