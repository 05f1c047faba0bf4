// Whether tend would be there after a boot, and when that boot is over.
import { existsSync } from "node:fs";
import type { ProblemData } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import { ownUnit, Suspended, type Host } from "../../engine/module/index.ts";
import { tryTool } from "../system/tools.ts";
import { show, systemctl } from "../systemd/systemctl.ts";

const POLL_MS = 250;

export const CANNOT_RESUME: ProblemData = {
  code: "Refused",
  message: "only a step of the node's own run can reboot it, since nothing else goes on afterwards",
  remedy: 'Use "tend run", with no "node" on the step.',
};

const NOT_A_SERVICE: ProblemData = {
  code: "Refused",
  message:
    "tend is not a systemd service of this host, so nothing would go on with the run after a boot",
  remedy:
    'With --local, reboot by hand and apply again. The nodes of "tend dev up" are processes on ' +
    'your own machine: use "tend dev up --isolated". On a real node, make "tend daemon" the ' +
    "main process of an enabled unit.",
};

/** This is also what keeps a dev cluster from rebooting the machine of whoever tries it out. */
export async function obstacleToReturn(host: Host): Promise<ProblemData | undefined> {
  const unit = ownUnit();
  if (unit === undefined || !existsSync("/run/systemd/system")) return NOT_A_SERVICE;
  const { MainPID, Transient, WantedBy, RequiredBy } = await show(
    ["MainPID", "Transient", "WantedBy", "RequiredBy"],
    host,
    unit,
  );
  if (Number(MainPID) !== process.pid || Transient === "yes") return NOT_A_SERVICE;
  if (WantedBy || RequiredBy) return undefined;
  return {
    code: "Refused",
    message: `${unit} does not start at boot, so the node would not come back`,
    remedy: `Enable it in an earlier step: service: {name: ${unit}, enabled: true}`,
  };
}

/** tend may start before the services that later steps count on. Gives systemd's word for the host. */
export async function untilBooted(limit: number, host: Host): Promise<string> {
  for (;;) {
    const state = (await tryTool(systemctl("is-system-running"), host)).stdout.trim();
    const isBooting = state === "initializing" || state === "starting";
    if (!isBooting || performance.now() >= limit) return state;
    if (host.stopping?.aborted) throw new Suspended();
    await pause(POLL_MS, host.signal);
  }
}
