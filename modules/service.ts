import { defineResource, type Claim, type Host } from "../engine/module/index.ts";
import { serviceStatus } from "./service-status.ts";
import { stateOf, UNIT_ACTION } from "./systemd/action.ts";
import { UNIT, type UnitOptions } from "./systemd/kind.ts";
import { runningOf, SERVICE_PARAMETERS } from "./systemd/parameters.ts";
import { cannotStay, isMasked, noUnit, required, wantedAndAbsent } from "./systemd/refusals.ts";
import { reloadSystemd } from "./systemd/reloading.ts";
import { IDLE, isBarred, type UnitState } from "./systemd/state.ts";
import { showAll } from "./systemd/systemctl.ts";
import { findUnitFile, isTemplate } from "./systemd/unit-files.ts";

/** In the order in which they fold: a unit is unmasked before it is enabled or started. */
const PARTS = ["masked", "enabled", "running"] as const;

type Wish = Partial<Record<(typeof PARTS)[number], boolean>>;

export const service = defineResource({
  name: "service",
  summary: "A systemd unit that runs or is stopped, and starts at boot or does not.",
  example: `
    - service: { name: nginx, running: true, enabled: true }
    - service: { name: backup.timer, running: true, enabled: true }
    - service: { name: rpcbind, running: false, masked: true }
    - service: { name: nginx, action: reload }
    - service: { name: nginx, state: "{{ nginx_state }}", enabled: true }
    - service: { action: daemonReload }
  `,
  notes: [
    "Only what is given is managed. Stopping or disabling a unit that does not exist changes " +
      "nothing. Nor does `enabled` on a static unit, which has no `[Install]` section. A socket " +
      "or a timer starts its service again, so stop that too.",
    "Before a start, a restart or a reload, systemd reads its unit files again if any has " +
      "changed. Only a change that nothing is started for needs `daemonReload`.",
    "A unit that fails to start, or ends within a quarter of a second, fails the step with the " +
      "end of its journal. One that is starting, or that systemd keeps restarting, counts as " +
      "running. `restart` also starts a stopped unit, and is the way to run a one-shot service. " +
      "`reload` leaves a stopped unit alone.",
    "With `mayEnd`, only a start that systemd itself reports as failed fails the step, and " +
      "`running: true` runs a one-shot service every time.",
    "It may [restart tend itself](../../restarts.md#restarting-tend).",
    "A plan knows a unit whose file an earlier step writes. One that a package may bring is " +
      "`unknown`.",
    "Tested against systemd 252 as the first process of a throwaway host.",
  ],
  result: {
    status:
      "With `details`: all that `systemctl show` said before the step, such as `ActiveState`.",
  },
  kind: UNIT,
  asCheck: serviceStatus,
  subject: ["name", "action"],
  parameters: SERVICE_PARAMETERS,
  exclusive: [["action", "running"]],
  needs: [
    { anyOf: ["name", "action"] },
    { anyOf: ["running", "enabled", "masked", "action", "state", "details"] },
  ],
  reach: ({ name, action }) => (name === undefined || action ? [] : [{ kind: UNIT, id: name }]),

  async claims(spec, host): Promise<Claim<Wish, UnitOptions>[]> {
    const id = required(spec.name);
    if (spec.daemonReload) await host.fillCache(() => reloadSystemd(host));
    if (spec.enabled && findUnitFile(id, host)?.canBeEnabled === false) {
      host.note(`the file of ${id} has no [Install] section to enable it by`);
    }
    const isAbsent = spec.state === "absent";
    if (isAbsent && (spec.running || spec.enabled)) throw wantedAndAbsent(id);
    const asked = isAbsent
      ? { ...spec, running: false, enabled: false }
      : { ...spec, running: runningOf(spec) };
    if (spec.mayEnd && asked.running && !(await canStay(id, host))) asked.running = undefined;
    const given = PARTS.filter((part) => asked[part] !== undefined);
    const options = spec.mayEnd ? { mayEnd: true } : undefined;
    return given.map((part) => ({ id, part, wish: { [part]: asked[part] }, options }));
  },

  want({ masked, enabled, running }: Wish, current: UnitState | null, id) {
    if (!current && (enabled || running)) throw noUnit(id);
    if (!current) return masked ? { ...IDLE, isMasked: true } : null;
    if (running && (current.runsOnce || isTemplate(id))) throw cannotStay(id);

    const runs = running ?? current.isRunning;
    const isEnabled = current.isStatic ? current.isEnabled : (enabled ?? current.isEnabled);
    const isRaised = (runs && !current.isRunning) || (isEnabled && !current.isEnabled);
    if (current.isMasked && isRaised) throw isMasked(id);
    return { ...current, isRunning: runs, isEnabled, isMasked: masked ?? current.isMasked };
  },

  details: {
    moment: "before",
    async read({ name }, host) {
      const unit = required(name);
      const unforeseen = host.overlay(UNIT).get(unit)
        ? `depends on changes to ${unit}`
        : host.forecast.doubt;
      if (unforeseen !== undefined) return { values: new Map(), unforeseen };
      return { values: new Map([["status", await showAll(unit, host)]]) };
    },
  },

  action: UNIT_ACTION,
});

async function canStay(unit: string, host: Host): Promise<boolean> {
  const state = await stateOf(unit, host);
  if (state?.runsOnce) return false;
  if (!state || state.isRunning || !(await isBarred(unit, host))) return true;
  host.note(`${unit} is not started, since one of its conditions does not hold`);
  return false;
}
