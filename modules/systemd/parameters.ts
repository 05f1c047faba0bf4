import { Problem } from "../../apis/problem.ts";
import { flag, oneOf, type Fields } from "../../apis/schema/fields.ts";
import { details } from "../../engine/module/index.ts";
import { unitName } from "./unit-files.ts";

export const SERVICE_PARAMETERS = {
  name: unitName().optional().describe("The unit or an alias. The default suffix is `.service`."),
  state: oneOf("present", "absent", "started", "stopped", "restarted", "reloaded")
    .optional()
    .describe(
      "`absent` stops and disables it. The last four let one variable choose `running` or " +
        "`action`, and `reloaded` starts a stopped unit.",
    ),
  running: flag().optional().describe("Whether it runs now."),
  enabled: flag().optional().describe("Whether it starts at boot."),
  masked: flag().optional().describe("Whether nothing can start it. A mask does not stop it."),
  action: oneOf("restart", "reload", "daemonReload")
    .optional()
    .describe("Done every time, as in a handler. `daemonReload` needs no `name`."),
  mayEnd: flag()
    .default(false)
    .describe("Accepts a unit that ends at once, runs once, or is skipped by its conditions."),
  daemonReload: flag()
    .default(false)
    .describe("Has systemd read its unit files first, which is not counted as a change."),
  details: details(),
};

export type ServiceSpec = Fields<typeof SERVICE_PARAMETERS>;

export function jobOf({ action, state }: ServiceSpec): ServiceSpec["action"] {
  if (state === "restarted") return action ?? "restart";
  return state === "reloaded" ? (action ?? "reload") : action;
}

export function runningOf({ running, state }: ServiceSpec): boolean | undefined {
  if (state === undefined || state === "present") return running;
  if (running === undefined) return state === "stopped" ? false : state === "started" || undefined;
  throw new Problem({
    code: "InvalidValue",
    message: `"state: ${state}" says already whether it runs`,
    remedy: 'Leave out "running".',
  });
}
