import type { Change, Host, ResourceKind } from "../../engine/module/index.ts";
import { runTool } from "../system/tools.ts";
import { runJob } from "./jobs.ts";
import { reloadIfNeeded } from "./reloading.ts";
import { IDLE, readUnit, showUnit, type UnitState } from "./state.ts";
import { systemctl } from "./systemctl.ts";
import { SETTINGS_FOLDER } from "./unit-files.ts";

export interface UnitOptions {
  mayEnd?: boolean;
}

/** Its ids are units' names as steps give them, since an alias goes when its unit is disabled. */
export const UNIT: ResourceKind<UnitState, UnitOptions> = {
  name: "unit",
  read: readUnit,
  write,
  view: (change) => ({ lines: verbsOf(change).map((verb) => `${verb} ${change.id}`) }),
  watched: (id) => [
    `${SETTINGS_FOLDER}/${id}`,
    `${SETTINGS_FOLDER}/multi-user.target.wants/${id}`,
    // systemd keeps this link for as long as the unit runs.
    `/run/systemd/units/invocation:${id}`,
  ],
};

type Verb = "unmask" | "stop" | "start" | "enable" | "disable" | "mask";

/** In order. A unit that fails to start is not enabled either. */
function verbsOf({ before, after }: Change<UnitState>): Verb[] {
  const [old, next] = [before ?? IDLE, after ?? IDLE];
  const verbs: Verb[] = [];
  if (old.isRunning !== next.isRunning) verbs.push(next.isRunning ? "start" : "stop");
  if (old.isEnabled !== next.isEnabled) verbs.push(next.isEnabled ? "enable" : "disable");
  // Nothing but a stop gets past a mask.
  const liftsMask = old.isMasked && (!next.isMasked || verbs.some((verb) => verb !== "stop"));
  if (liftsMask) verbs.unshift("unmask");
  if (next.isMasked && (liftsMask || !old.isMasked)) verbs.push("mask");
  return verbs;
}

async function write(change: Change<UnitState>, host: Host, options?: UnitOptions): Promise<void> {
  for (const verb of verbsOf(change)) {
    const properties = await showUnit(change.id, host);
    const unit = properties["Id"] ?? change.id;
    if (verb === "start") {
      await reloadIfNeeded(properties, host);
      await runJob(verb, unit, host, options?.mayEnd);
      continue;
    }
    if (verb === "unmask")
      await runTool(systemctl(verb, "--runtime", "--no-reload", "--", unit), host);
    await runTool(systemctl(verb, "--", unit), host);
  }
}
