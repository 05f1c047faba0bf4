import { Problem } from "../apis/problem.ts";
import { duration, flag } from "../apis/schema/fields.ts";
import { formatDuration } from "../apis/schema/units.ts";
import { pause } from "../apis/waiting.ts";
import { defineAction, refuseInDoubt, Suspended, type Host } from "../engine/module/index.ts";
import { CANNOT_RESUME, obstacleToReturn, untilBooted } from "./booting/coming-back.ts";
import { reasonToReboot } from "./booting/signs.ts";
import { bootId } from "./booting/this-boot.ts";
import { refuseIfStopped } from "./queries/pace.ts";
import { failureOfTool, tryTool } from "./system/tools.ts";
import { systemctl } from "./systemd/systemctl.ts";

const DEFAULT_TIMEOUT_MS = 600_000;
/** Above this, an exit status is that of a signal, such as the shutdown's own. */
const SIGNALLED = 128;

interface Keepsake {
  boot: string;
  /** On the wall clock. */
  askedAt: number;
}

export const reboot = defineAction({
  name: "reboot",
  summary: "Reboots the node, and goes on with the run after the boot.",
  example: `
    - package: { upgrade: all }
    - reboot: { ifRequired: true, timeout: 20m }
    - reboot: {}
  `,
  notes: [
    "The run goes on when systemd has finished booting, with its registered values and pending " +
      "handlers. If tend starts again and the host has not booted, the step fails: it never " +
      "asks twice. Without `ifRequired` it reboots at every run, so give it `when`, make it a " +
      "handler, or make the TaskBook `manual`.",
    "A reboot is required if `/run/reboot-required` or `/run/reboot-needed` exists, if a kernel " +
      "was put in `/boot` since the boot, or if rpm has since then installed a kernel, firmware, " +
      "microcode, glibc, systemd or D-Bus, which is what `needs-restarting -r` goes by.",
    "It is refused unless the daemon is the main process of a [unit that starts at " +
      "boot](../../restarts.md#the-unit). So it never reboots the machine of `--local` or of a " +
      "dev cluster that is not `--isolated`, and a plan there says so. Drift repair, a revert " +
      "and a step with `node` do not reboot either.",
    "Tested on throwaway hosts, which share a kernel, with systemd 252. Not tested: real firmware.",
  ],
  result: { elapsed: "How many whole seconds the reboot took. 0 if there was none." },
  subject: [],
  parameters: {
    ifRequired: flag().default(false).describe("Only if the host shows that it needs one."),
    timeout: duration()
      .optional()
      .describe("How long the node may be away before it is `unreachable`. The default is 10m."),
  },
  guardedBy: ["ifRequired"],
  isQuery: () => false,
  describe: () => "reboot",

  async guard({ ifRequired }, host) {
    if (ifRequired) {
      const reason = await reasonToReboot(host);
      if (reason === undefined) {
        refuseInDoubt(host);
        return { values: valuesOf(0), note: "no reboot is required" };
      }
      host.note(reason);
    }
    const obstacle = await obstacleToReturn(host);
    if (obstacle) host.note(`refused here: ${obstacle.message}`);
    return undefined;
  },

  async perform({ timeout = DEFAULT_TIMEOUT_MS }, host) {
    const obstacle = await obstacleToReturn(host);
    if (obstacle) throw new Problem(obstacle);
    const keepsake = JSON.stringify({ boot: bootId(), askedAt: Date.now() } satisfies Keepsake);
    const { stopping } = host;
    if (!stopping || !(await host.prepareForRestart({ keepsake, withinMs: timeout }))) {
      throw new Problem(CANNOT_RESUME);
    }

    const result = await tryTool(systemctl("reboot"), host);
    const isRefused = result.rc !== 0 && result.rc <= SIGNALLED;
    if (isRefused && !stopping.aborted)
      throw new Problem(failureOfTool("systemctl reboot", result));
    await pause(
      limitOf(timeout, host) - performance.now(),
      AbortSignal.any([stopping, host.signal]),
    );
    if (stopping.aborted) throw new Suspended();
    refuseIfStopped("the wait for the reboot", host);
    throw notRebooted(`it is still up after ${formatDuration(timeout)}, and may yet go down`);
  },

  async resume({ timeout = DEFAULT_TIMEOUT_MS }, keepsake, host) {
    const { boot, askedAt } = JSON.parse(keepsake) as Keepsake;
    if (boot === bootId()) throw notRebooted("tend has started again, but the host has not");
    const state = await untilBooted(limitOf(timeout, host), host);
    if (state !== "running") host.note(`systemd says that the host is ${state}`);
    return { values: valuesOf(Date.now() - askedAt) };
  },
});

function limitOf(timeoutMs: number, host: Host): number {
  return Math.min(performance.now() + timeoutMs, host.deadline);
}

function valuesOf(elapsedMs: number): Map<string, bigint> {
  return new Map([["elapsed", BigInt(Math.max(0, Math.floor(elapsedMs / 1000)))]]);
}

function notRebooted(how: string): Problem {
  return new Problem({
    code: "StepFailed",
    message: `the host was told to reboot, and did not: ${how}`,
    remedy: '"systemctl list-jobs" and "journalctl -b" there may say why.',
  });
}
