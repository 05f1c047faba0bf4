// Starting, restarting and reloading a unit, and saying why that failed.
import { Problem } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import { acrossRestart, type Host } from "../../engine/module/index.ts";
import { runTool, tryTool } from "../system/tools.ts";
import { isRestarting, isRunning, showUnit } from "./state.ts";
import { systemctl, type Properties } from "./systemctl.ts";

/** systemd calls a simple service started before its program has so much as read its settings. */
const SETTLING_MS = 250;
const JOURNAL_LINES = 15;
const JOURNAL_CHARACTERS = 4000;

export type Job = "start" | "restart" | "reload";

export async function runJob(job: Job, unit: string, host: Host, mayEnd = false): Promise<void> {
  // Otherwise a unit that was started too often of late is refused without being tried.
  if (job !== "reload") await tryTool(systemctl("reset-failed", "--", unit), host);
  const { rc, stderr } = await tryTool(systemctl(job, "--", unit), host);
  if (rc !== 0) throw await failure(job, unit, stderr.trim().split("\n")[0] ?? "", host);

  let properties = await showUnit(unit, host);
  if (properties["Type"] === "simple" || properties["Type"] === "exec") {
    await pause(SETTLING_MS, host.signal);
    properties = await showUnit(unit, host);
  }
  const trouble = troubleAfter(job, properties);
  if (trouble === undefined) return;
  if (!mayEnd) throw await failure(job, unit, trouble, host);
  host.note(`${unit} does not run: ${trouble}`);
}

/** Whether it came up again is for the next daemon to show. */
export async function restartOwn(unit: string, host: Host): Promise<void> {
  await tryTool(systemctl("reset-failed", "--", unit), host);
  await acrossRestart(host, "", () => runTool(systemctl("restart", "--", unit), host));
}

function troubleAfter(job: Job, properties: Properties): string | undefined {
  if (isRestarting(properties) || properties["ActiveState"] === "failed") return "it ended at once";
  // Only a start promises a unit that stays. A restart may run one that does its work and ends.
  if (job !== "start" || isRunning(properties)) return undefined;
  return "it ended at once, or one of its conditions does not hold";
}

async function failure(job: Job, unit: string, reason: string, host: Host): Promise<Problem> {
  // journald may not have written the unit's last words yet.
  await tryTool(["journalctl", "--sync"], host);
  const options = ["--boot", "--quiet", "--no-pager", "--output=cat", `--lines=${JOURNAL_LINES}`];
  const { stdout } = await tryTool(["journalctl", ...options, `--unit=${unit}`], host);
  const journal = stdout.trimEnd().slice(-JOURNAL_CHARACTERS);
  return new Problem({
    code: "StepFailed",
    message: `${unit} did not ${job}: ${reason}${journal && `\n${journal}`}`,
    remedy: `Fix what it reports, and run again. "journalctl -u ${unit}" has more.`,
  });
}
