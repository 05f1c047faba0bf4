import { Unknowable, type Host } from "../../engine/module/index.ts";
import { tryTool } from "../system/tools.ts";
import { show, systemctl, type Properties } from "./systemctl.ts";
import { findUnitFile, isLinked, isTemplate } from "./unit-files.ts";

export interface UnitState {
  isRunning: boolean;
  isEnabled: boolean;
  isMasked: boolean;
  /** Whether it has nothing to be enabled by. */
  isStatic: boolean;
  /** Whether it ends by design once it has done its work. */
  runsOnce: boolean;
}

export const IDLE: UnitState = {
  isRunning: false,
  isEnabled: false,
  isMasked: false,
  isStatic: false,
  runsOnce: false,
};

const PROPERTIES = [
  ...["Id", "LoadState", "ActiveState", "SubState", "Job"],
  ...["Type", "RemainAfterExit", "Restart", "ConditionResult", "NeedDaemonReload"],
];

/** What `systemctl is-enabled` says of a unit that it can enable, or could. */
const ENABLEABLE = /^(enabled|disabled|linked|indirect|masked)(-runtime)?$/;

export async function showUnit(unit: string, host: Host): Promise<Properties> {
  return isTemplate(unit) ? { Id: unit } : show(PROPERTIES, host, unit);
}

/** A unit on its way up, or between two of its own restarts, needs no start. */
export function isRunning({ ActiveState, Job, Restart = "no" }: Properties): boolean {
  if (ActiveState === "deactivating") return !Job && Restart !== "no";
  return ActiveState !== undefined && ActiveState !== "inactive" && ActiveState !== "failed";
}

export function isRestarting({ SubState }: Properties): boolean {
  return SubState?.includes("auto-restart") ?? false;
}

export async function readUnit(unit: string, host: Host): Promise<UnitState | null> {
  const state = await readFromSystemd(unit, host);
  if (!host.forecast.hasChanges || state?.isMasked) return state;

  const file = findUnitFile(unit, host);
  if (file?.isPlanned) {
    const { isRunning = false, isEnabled = false } = state ?? {};
    const { canBeEnabled, runsOnce } = file;
    return { isRunning, isEnabled, isMasked: false, isStatic: !canBeEnabled, runsOnce };
  }
  const { doubt } = host.forecast;
  if (state || doubt === undefined) return state;
  throw new Unknowable(`there is no unit ${unit} yet; that ${doubt}`, doubt);
}

/** Whether systemd would skip its start. What it found at its last try may be out of date. */
export async function isBarred(unit: string, host: Host): Promise<boolean> {
  const { stdout } = await tryTool(systemctl("cat", "--", unit), host);
  const all =
    stdout.match(/^Condition\w+\s*=.*/gm)?.map((it) => it.trim().replace(/\s*=\s*/, "=")) ?? [];
  // An empty one cancels those before it.
  const conditions = all.slice(all.findLastIndex((it) => /^\w+=$/.test(it)) + 1);
  if (conditions.length === 0 || conditions.some((it) => it.includes("%"))) return false;
  const verdict = await tryTool(["systemd-analyze", "condition", ...conditions], host);
  if (!`${verdict.stdout}${verdict.stderr}`.includes("Conditions failed")) return false;
  if (!host.forecast.hasChanges) return true;
  throw new Unknowable(`the conditions of ${unit} may hold once earlier changes are made`);
}

async function readFromSystemd(unit: string, host: Host): Promise<UnitState | null> {
  const [properties, word] = await Promise.all([showUnit(unit, host), askIfEnabled(unit, host)]);
  const { Id = unit, LoadState = "not-found", Type, RemainAfterExit } = properties;
  const enablement = Id === unit ? word : await askIfEnabled(Id, host);
  const isStatic = !ENABLEABLE.test(enablement);
  const isMasked = enablement.startsWith("masked");
  if (isStatic && LoadState === "not-found" && !isRunning(properties)) return null;

  if (isRestarting(properties)) host.note(`${unit} has ended, and systemd is restarting it`);
  return {
    isRunning: isRunning(properties),
    // A mask hides from systemctl whether a unit is enabled.
    isEnabled: isMasked ? isLinked(Id) : enablement === "enabled",
    isMasked,
    isStatic,
    runsOnce: Type === "oneshot" && RemainAfterExit === "no",
  };
}

/** Unlike the property `UnitFileState`, this sees links that were changed by hand. */
async function askIfEnabled(unit: string, host: Host): Promise<string> {
  return (await tryTool(systemctl("is-enabled", "--", unit), host)).stdout.trim();
}
