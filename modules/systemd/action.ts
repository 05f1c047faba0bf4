// What a `service` step does every time: a restart, a reload, or the run of a one-shot service.
import {
  finishHandedOver,
  ownUnit,
  type Host,
  type ResourceModule,
} from "../../engine/module/index.ts";
import { restartOwn, runJob } from "./jobs.ts";
import { UNIT } from "./kind.ts";
import { jobOf, runningOf, type SERVICE_PARAMETERS } from "./parameters.ts";
import { isMasked, noUnit, required } from "./refusals.ts";
import { reloadIfNeeded, reloadSystemd } from "./reloading.ts";
import { isRunning, showUnit, type UnitState } from "./state.ts";

export const UNIT_ACTION: ResourceModule<typeof SERVICE_PARAMETERS>["action"] = {
  isAsked: (spec) => jobOf(spec) !== undefined || (spec.mayEnd && runningOf(spec) === true),
  followsClaims: (spec) =>
    spec.daemonReload || (spec.enabled ?? spec.masked ?? runningOf(spec)) !== undefined,
  isQuery: () => false,
  describe: (spec) =>
    spec.action === "daemonReload"
      ? "reload systemd's unit files"
      : `${jobOf(spec) ?? "start"} ${spec.name}`,

  async guard(spec, host) {
    const job = jobOf(spec);
    if (job === "daemonReload") return undefined;
    const unit = required(spec.name);
    const state = await stateOf(unit, host);
    if (!state) throw noUnit(unit);
    if (job === undefined)
      return state.runsOnce && !state.isRunning ? undefined : { values: new Map() };
    if (job === "restart" && state.isMasked) throw isMasked(unit);
    if (spec.action !== "reload" || state.isRunning) return undefined;
    return { values: new Map(), note: `${unit} is not running, so there is nothing to reload` };
  },

  async perform(spec, host) {
    const asked = jobOf(spec) ?? "restart";
    if (asked === "daemonReload") await reloadSystemd(host);
    else {
      const unit = required(spec.name);
      const properties = await showUnit(unit, host);
      await reloadIfNeeded(properties, host);
      const { Id = unit } = properties;
      const job = spec.state === "reloaded" && !isRunning(properties) ? "restart" : asked;
      const isOwn = job === "restart" && Id === ownUnit();
      await (isOwn ? restartOwn(Id, host) : runJob(job, unit, host, spec.mayEnd));
    }
    return { values: new Map() };
  },

  async resume(_spec, _keepsake, host) {
    await finishHandedOver(host);
    return { values: new Map() };
  },
};

export async function stateOf(unit: string, host: Host): Promise<UnitState | null> {
  const planned = host.overlay(UNIT).get(unit);
  return planned === undefined ? UNIT.read(unit, host) : planned;
}
