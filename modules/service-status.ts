import { flag } from "../apis/schema/fields.ts";
import { defineAction, noteUnmadeChanges, refuseInDoubt } from "../engine/module/index.ts";
import { AS_CHECK, verdictOn } from "./queries/limits.ts";
import { show } from "./systemd/systemctl.ts";
import { readUnit } from "./systemd/state.ts";
import { unitName } from "./systemd/unit-files.ts";

const PROPERTIES = ["LoadState", "ActiveState", "SubState", "MainPID", "NRestarts"];

export const serviceStatus = defineAction({
  name: "serviceStatus",
  summary: "Checks that a systemd unit runs.",
  example: `
    - serviceStatus: nginx
    - serviceStatus: { name: backup.timer, enabled: true }
    - serviceStatus: { name: rpcbind, running: false }
  `,
  notes: [
    "A unit runs if it is active or reloading. One that is still starting, or that systemd is " +
      "about to restart, does not. In a Beacon's check, `service` means this query.",
    AS_CHECK,
  ],
  result: {
    exists: "Whether there is such a unit.",
    running: "Whether it runs.",
    enabled: "Whether it starts at boot.",
    state: "systemd's word for its state, such as `active` or `failed`. See also `sub_state`.",
    pid: "The id of its main process, or 0.",
    restarts: "How often systemd has restarted it.",
  },
  subject: ["name"],
  shorthand: "name",
  givesWay: true,
  parameters: {
    name: unitName().describe("The unit or an alias. The default suffix is `.service`."),
    running: flag().default(true).describe("Whether it should run now."),
    enabled: flag().optional().describe("Whether it should start at boot."),
  },
  output: "state",
  isQuery: () => true,
  describe: ({ name }) => `look at ${name}`,

  async perform(spec, host) {
    refuseInDoubt(host);
    noteUnmadeChanges(host);
    const { name } = spec;
    const [unit, properties] = await Promise.all([
      readUnit(name, host),
      show(PROPERTIES, host, name),
    ]);
    const { ActiveState: state = "", SubState: sub_state = "", MainPID, NRestarts } = properties;
    const running = ["active", "reloading"].includes(state);
    const enabled = unit?.isEnabled ?? false;
    const counts = { pid: Number(MainPID ?? 0), restarts: Number(NRestarts ?? 0) };
    return verdictOn(
      { exists: unit !== null, running, enabled, state, sub_state, ...counts },
      [
        !unit && spec.running && `there is no unit ${name}`,
        running !== spec.running && `${name} is ${state} (${sub_state})`,
        enabled !== (spec.enabled ?? enabled) && `${name} is ${enabled ? "" : "not "}enabled`,
      ],
      `Look at "systemctl status ${name}".`,
    );
  },
});
