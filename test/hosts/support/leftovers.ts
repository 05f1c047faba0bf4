import { existsSync, mkdtempSync, readdirSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DevCluster } from "../../../cli/dev/dev-cluster.ts";
import { ThrowawayHost } from "../../../cli/dev/host/throwaway-host.ts";

/** The name says which process the host or cluster is for. */
export function makeHostFolder() {
  return realpathSync(mkdtempSync(join(tmpdir(), `tend-host-${process.pid}-`)));
}

/** Ends the hosts of tests that were killed before they could. */
export async function removeLeftovers() {
  for (const name of readdirSync(tmpdir())) {
    const owner = /^tend-host-(\d+)-/.exec(name)?.[1];
    if (!owner || existsSync(`/proc/${owner}`)) continue;
    const folder = join(realpathSync(tmpdir()), name);
    await new DevCluster(folder).stop({ purge: true });
    await new ThrowawayHost(folder).destroy();
  }
}
