import { existsSync, mkdtempSync, readdirSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ThrowawayHost } from "../../../cli/dev/host/throwaway-host.ts";

/** The name says which process the host is for. */
export function makeHostFolder() {
  return realpathSync(mkdtempSync(join(tmpdir(), `tend-host-${process.pid}-`)));
}

/** Ends the hosts of tests that were killed before they could. */
export async function removeLeftovers() {
  for (const name of readdirSync(tmpdir())) {
    const owner = /^tend-host-(\d+)-/.exec(name)?.[1];
    if (!owner || existsSync(`/proc/${owner}`)) continue;
    await new ThrowawayHost(join(realpathSync(tmpdir()), name)).destroy();
  }
}
