import { textOf, type Value } from "../../../apis/values/value.ts";
import { isTemplate } from "../templates/index.ts";
import type { Arguments } from "./arguments.ts";
import { unless } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

const STATES: Record<string, Record<string, Value> | undefined> = {
  started: { running: true },
  running: { running: true },
  stopped: { running: false },
  restarted: { action: "restart" },
  // Unlike the action, this starts a unit that is stopped.
  reloaded: { state: "reloaded" },
};
/** Ansible ignores these too, under systemd. */
const OF_OTHER_INITS = ["pattern", "runlevel", "runlevels", "sleep", "arguments", "use"];

export const service: Converter = {
  names: ["service", "systemd", "systemd_service"],
  aliases: {
    service: "name",
    unit: "name",
    args: "arguments",
    "daemon-reload": "daemon_reload",
    "daemon-reexec": "daemon_reexec",
  },

  convert(task) {
    const { args } = task;
    args.pass(...OF_OTHER_INITS);
    if ((args.literal("scope") ?? "system") !== "system")
      throw args.gap("scope", "is converted only as system");
    if (args.flag("no_block")) args.drop("no_block", "tend waits for the unit");
    if (args.flag("force")) args.drop("force", "no link that is in the way is replaced");

    const name = args.take("name");
    const wanted = step({
      ...stateOf(args),
      enabled: args.flag("enabled"),
      masked: args.flag("masked"),
    });
    const daemonReload = unless(false, args.flag("daemon_reload"));
    const first = args.literalFlag("daemon_reexec")
      ? [step({ command: "systemctl daemon-reexec", changedWhen: false })]
      : [];
    const details = task.isRead("status") || (wanted.size === 0 && daemonReload !== true);
    if (name === undefined || (wanted.size === 0 && !details)) {
      if (args.literalFlag("daemon_reload") !== true) return first;
      return [...first, step({ service: { action: "daemonReload" }, changedWhen: false })];
    }

    if (wanted.get("running") === false && task.written.has("register")) {
      task.differs("stopping a unit that does not exist succeeds, where Ansible fails");
    }
    const mayEnd =
      wanted.get("running") === true || wanted.has("action") || wanted.has("state") || undefined;
    const parameters = new Map([
      ["name", name],
      ...wanted,
      ...step({ mayEnd, daemonReload, details: unless(false, details) }),
    ]);
    return [...first, task.main(step({ service: parameters }))];
  },
};

function stateOf(args: Arguments): Record<string, Value | undefined> {
  const state = args.take("state");
  if (state === undefined || isTemplate(state)) return { state };
  const fields = STATES[textOf(state) ?? ""];
  if (!fields) throw args.gap("state", "is not started, stopped, restarted or reloaded");
  return fields;
}
