// Runs a program in a container, with podman if it has an image.
import { existsSync } from "node:fs";
import { Problem, systemCodeOf } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import { outlastMarked, type Host } from "../../engine/module/index.ts";
import { isId } from "../accounts/database.ts";
import { findUser, localAccount } from "../accounts/lookup.ts";
import { isRunning, type ProcessMark } from "../programs/mark.ts";
import type { Runner } from "../programs/runner.ts";
import { helpersMark } from "../programs/supervisor.ts";
import { roughSize } from "../queries/limits.ts";
import { bundleCommand, deleteBundle, requireRuntime } from "./bundle.ts";
import { hasBegun } from "./init.ts";
import { isLeftBehind, isPath, openLowPorts, resolveNetwork } from "./network.ts";
import { podmanCommand, pullIfMissing, removeFromPodman } from "./podman.ts";
import { refuseMissingPlaces } from "./root.ts";
import type { ContainerSettings, Identity } from "./settings.ts";

const POLL_MS = 10;
const HOSTNAME_LENGTH = 63;

export const CONTAINER_RUNNER: Runner<ContainerSettings> = {
  name: "container",

  async prepare({ user, network, mounts, image }, host) {
    if (process.geteuid?.() !== 0) throw needsRoot();
    await identityOf(user, host);
    resolveNetwork(network);
    const missing = mounts.find(({ source }) => !existsSync(source));
    if (missing) throw nothingToMount(missing.source);
    if (image !== null) return pullIfMissing(image, host);
    requireRuntime();
    refuseMissingPlaces(mounts);
  },

  async commandFor(berth, { settings }, host) {
    const blueprint = {
      settings,
      hostname: berth.name.slice(0, HOSTNAME_LENGTH),
      user: await identityOf(settings.user, host),
      network: resolveNetwork(settings.network),
    };
    if (isPath(blueprint.network)) await openLowPorts(blueprint.network, host);
    return settings.image === null
      ? bundleCommand(berth, blueprint)
      : podmanCommand(berth, settings.image, blueprint, host);
  },

  hasBegun,

  faultOf: (pid, { network }) =>
    isLeftBehind(pid, network) ? "in a network namespace that has been replaced" : undefined,

  async stop(berth, launch, graceMs, host) {
    if (launch.process) await endInit(launch.process, graceMs);
    await outlastMarked(helpersMark(launch));
    if (launch.settings.image === null) await deleteBundle(berth, host);
    else await removeFromPodman(berth, launch.settings, host);
  },

  describe: ({ image, memoryBytes, cores, network, mounts }) => [
    ...(image === null ? [] : [`image ${image}`]),
    ...(memoryBytes === null ? [] : [`memory ${roughSize(memoryBytes)}`]),
    ...(cores === null ? [] : [`cpu ${cores}`]),
    `network ${network}`,
    ...mounts.map((it) => `mount ${it.source} at ${it.target}${it.writable ? ", writable" : ""}`),
  ],
};

/** A number that the host has no user for is its own group. */
async function identityOf(user: string, host: Host): Promise<Identity> {
  if (!isId(user) || localAccount("passwd", user, host)) return findUser(user, host);
  return { name: "app", uid: Number(user), gid: Number(user) };
}

/** The kernel ends all else in a container with its first process. */
async function endInit(init: ProcessMark, graceMs: number): Promise<void> {
  const deadline = performance.now() + graceMs;
  signal(init, "SIGTERM");
  while (isRunning(init) && performance.now() < deadline) await pause(POLL_MS);
  signal(init, "SIGKILL");
}

function signal(mark: ProcessMark, name: NodeJS.Signals): void {
  try {
    if (isRunning(mark)) process.kill(mark.pid, name);
  } catch (error) {
    if (systemCodeOf(error) !== "ESRCH") throw error;
  }
}

function needsRoot(): Problem {
  return new Problem({
    code: "Refused",
    message: "only root can run a container",
    remedy: 'Run tend as root, or use "process".',
  });
}

function nothingToMount(source: string): Problem {
  return new Problem({
    code: "NotFound",
    message: `there is no ${source} to mount`,
    remedy: 'Make it in an earlier step, or correct "source".',
  });
}
