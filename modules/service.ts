import { Problem } from "../apis/problem.ts";
import { flag, oneOf } from "../apis/schema/fields.ts";
import {
  defineResource,
  finishHandedOver,
  ownUnit,
  type Claim,
  type Host,
} from "../engine/module/index.ts";
import { serviceStatus } from "./service-status.ts";
import { restartOwn, runJob } from "./systemd/jobs.ts";
import { UNIT } from "./systemd/kind.ts";
import { reloadIfNeeded, reloadSystemd } from "./systemd/reloading.ts";
import { IDLE, showUnit, type UnitState } from "./systemd/state.ts";
import { findUnitFile, isTemplate, unitName } from "./systemd/unit-files.ts";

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
  kind: UNIT,
  asCheck: serviceStatus,
  subject: ["name", "action"],
  parameters: {
    name: unitName().optional().describe("The unit or an alias. The default suffix is `.service`."),
    state: oneOf("present", "absent")
      .optional()
      .describe("`absent` stops and disables it. `present` is the same as leaving this out."),
    running: flag().optional().describe("Whether it runs now."),
    enabled: flag().optional().describe("Whether it starts at boot."),
    masked: flag().optional().describe("Whether nothing can start it. A mask does not stop it."),
    action: oneOf("restart", "reload", "daemonReload")
      .optional()
      .describe("Done every time, as in a handler. `daemonReload` needs no `name`."),
  },
  exclusive: PARTS.map((part) => ["action", part]),
  needs: [
    { anyOf: ["name", "action"] },
    { anyOf: ["running", "enabled", "masked", "action", "state"] },
  ],
  reach: ({ name, action }) => (name === undefined || action ? [] : [{ kind: UNIT, id: name }]),

  claims(spec, host): Claim<Wish>[] {
    const id = required(spec.name);
    if (spec.enabled && findUnitFile(id, host)?.canBeEnabled === false) {
      host.note(`the file of ${id} has no [Install] section to enable it by`);
    }
    const isAbsent = spec.state === "absent";
    if (isAbsent && (spec.running || spec.enabled)) throw wantedAndAbsent(id);
    const asked = isAbsent ? { ...spec, running: false, enabled: false } : spec;
    const given = PARTS.filter((part) => asked[part] !== undefined);
    return given.map((part) => ({ id, part, wish: { [part]: asked[part] } }));
  },

  want({ masked, enabled, running }: Wish, current: UnitState | null, id) {
    if (!current && (enabled || running)) throw noUnit(id);
    if (!current) return masked ? { ...IDLE, isMasked: true } : null;
    if (running && (current.runsOnce || isTemplate(id))) throw cannotStay(id);

    const isRunning = running ?? current.isRunning;
    const isEnabled = current.isStatic ? current.isEnabled : (enabled ?? current.isEnabled);
    const isRaised = (isRunning && !current.isRunning) || (isEnabled && !current.isEnabled);
    if (current.isMasked && isRaised) throw isMasked(id);
    return { ...current, isRunning, isEnabled, isMasked: masked ?? current.isMasked };
  },

  action: {
    isAsked: ({ action }) => action !== undefined,
    isQuery: () => false,
    describe: ({ action, name }) =>
      action === "daemonReload" ? "reload systemd's unit files" : `${action} ${name}`,

    async guard({ action, name }, host) {
      if (action === "daemonReload") return undefined;
      const unit = required(name);
      const state = await stateOf(unit, host);
      if (!state) throw noUnit(unit);
      if (action === "restart" && state.isMasked) throw isMasked(unit);
      if (action === "restart" || state.isRunning) return undefined;
      return { values: new Map(), note: `${unit} is not running, so there is nothing to reload` };
    },

    async perform({ action, name }, host) {
      if (action === "restart" || action === "reload") {
        const unit = required(name);
        const properties = await showUnit(unit, host);
        await reloadIfNeeded(properties, host);
        const { Id = unit } = properties;
        const isOwn = action === "restart" && Id === ownUnit();
        await (isOwn ? restartOwn(Id, host) : runJob(action, unit, host));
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
