import { Problem } from "../apis/problem.ts";
import {
  defineResource,
  finishHandedOver,
  ownUnit,
  type Claim,
  type Host,
} from "../engine/module/index.ts";
import { SERVICE_PARAMETERS, jobOf, runningOf } from "./systemd/parameters.ts";
import { serviceStatus } from "./service-status.ts";
import { restartOwn, runJob } from "./systemd/jobs.ts";
import { UNIT } from "./systemd/kind.ts";
import { reloadIfNeeded, reloadSystemd } from "./systemd/reloading.ts";
import { showAll } from "./systemd/systemctl.ts";
import { IDLE, isRunning, showUnit, type UnitState } from "./systemd/state.ts";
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

  async claims(spec, host): Promise<Claim<Wish>[]> {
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
    const given = PARTS.filter((part) => asked[part] !== undefined);
    return given.map((part) => ({ id, part, wish: { [part]: asked[part] } }));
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

  action: {
    isAsked: (spec) => jobOf(spec) !== undefined,
    followsClaims: (spec) => spec.daemonReload || PARTS.some((part) => spec[part] !== undefined),
    isQuery: () => false,
    describe: (spec) =>
      spec.action === "daemonReload"
        ? "reload systemd's unit files"
        : `${jobOf(spec)} ${spec.name}`,

    async guard(spec, host) {
      const action = jobOf(spec);
      if (action === "daemonReload") return undefined;
      const unit = required(spec.name);
      const state = await stateOf(unit, host);
      if (!state) throw noUnit(unit);
      if (action === "restart" && state.isMasked) throw isMasked(unit);
      if (spec.action !== "reload" || state.isRunning) return undefined;
      return { values: new Map(), note: `${unit} is not running, so there is nothing to reload` };
    },

    async perform(spec, host) {
      const action = jobOf(spec);
      if (action === "restart" || action === "reload") {
        const unit = required(spec.name);
        const properties = await showUnit(unit, host);
        await reloadIfNeeded(properties, host);
        const { Id = unit } = properties;
        const isOwn = action === "restart" && Id === ownUnit();
        const job = spec.state === "reloaded" && !isRunning(properties) ? "restart" : action;
        await (isOwn ? restartOwn(Id, host) : runJob(job, unit, host));
      } else await reloadSystemd(host);
      return { values: new Map() };
    },

    async resume(_spec, _keepsake, host) {
      await finishHandedOver(host);
      return { values: new Map() };
    },
  },
});

async function stateOf(unit: string, host: Host): Promise<UnitState | null> {
  const planned = host.overlay(UNIT).get(unit);
  return planned === undefined ? UNIT.read(unit, host) : planned;
}

function required(name: string | undefined): string {
  if (name !== undefined) return name;
  throw new Problem({
    code: "InvalidValue",
    message: 'service needs "name"',
    remedy: "Say which unit is meant.",
  });
}

function wantedAndAbsent(unit: string): Problem {
  return new Problem({
    code: "InvalidValue",
    message: `${unit} cannot be absent, and also running or enabled`,
    remedy: 'Leave out "state".',
  });
}

function noUnit(unit: string): Problem {
  return new Problem({
    code: "NotFound",
    message: `there is no unit ${unit}`,
    remedy: "Install its package or write its file in an earlier step, or correct the name.",
  });
}

function isMasked(unit: string): Problem {
  return new Problem({
    code: "Refused",
    message: `${unit} is masked`,
    remedy: 'Give it "masked: false" if it is meant to run.',
  });
}

function cannotStay(unit: string): Problem {
  const [what, remedy] = isTemplate(unit)
    ? ["a template", `Name an instance, such as ${unit.replace("@", "@main")}.`]
    : ["a one-shot service", 'Run it with "action: restart", or give it RemainAfterExit=yes.'];
  return new Problem({
    code: "Refused",
    message: `${unit} is ${what}, which cannot be kept running`,
    remedy,
  });
}
