// Runs a container from an image.
import type { Host } from "../../engine/module/index.ts";
import type { Berth } from "../programs/berth.ts";
import { PID_FILE } from "../programs/supervisor.ts";
import { hasTool, runTool, tryTool } from "../system/tools.ts";
import { shellInit, staticInit } from "./init.ts";
import { isPath, LOWEST_PORT } from "./network.ts";
import { MOST_PROCESSES, type Blueprint, type ContainerSettings, type Mount } from "./settings.ts";

type Variable = ContainerSettings["env"][number];

/** podman reads no longer line from a file of variables. */
const LINE_BYTES = 60_000;

export async function pullIfMissing(image: string, host: Host): Promise<void> {
  if ((await tryTool(["podman", "image", "exists", image], host)).rc === 0) return;
  host.showProgress(`pulling ${image}`);
  await runTool(["podman", "pull", "--quiet", image], host);
}

export async function podmanCommand(
  berth: Berth,
  image: string,
  { settings, hostname, user, network }: Blueprint,
  host: Host,
): Promise<string[]> {
  const { command, cwd, memoryBytes, cores } = settings;
  return [
    ...["podman", "run", "--rm", "--pull=never", "--log-driver=none", "--sdnotify=ignore"],
    ...[`--name=${berth.uniqueName}`, `--hostname=${hostname}`],
    `--pidfile=${berth.path(PID_FILE)}`,
    ...["--init", `--init-path=${staticInit() ?? shellInit(berth)}`],
    ...[`--user=${user.uid}:${user.gid}`, "--cap-drop=all", "--security-opt=no-new-privileges"],
    ...["--pid=private", "--ipc=private", "--uts=private", `--pids-limit=${MOST_PROCESSES}`],
    ...(memoryBytes ? [`--memory=${memoryBytes}`, `--memory-swap=${memoryBytes}`] : []),
    ...(cores ? [`--cpus=${cores}`] : []),
    `--network=${isPath(network) ? `ns:${network}` : network}`,
    ...(network === "none" ? [`--sysctl=${LOWEST_PORT}=0`] : []),
    ...settings.mounts.map(mountOption),
    ...(await environmentOptions(berth, settings, host)),
    ...(cwd === null ? [] : [`--workdir=${cwd}`]),
    ...(command.length > 0 ? ["--entrypoint="] : []),
    ...[image, ...command],
  ];
}

export async function removeFromPodman(
  berth: Berth,
  settings: ContainerSettings,
  host: Host,
): Promise<void> {
  if (!hasTool("podman")) return;
  const remove = ["podman", "rm", "--force", "--time=0", "--ignore", "--volumes"];
  await runTool([...remove, berth.uniqueName], host);
  // One by one, since a start that failed may not have made them all.
  for (const { secret } of secretsOf(berth, settings)) {
    await tryTool(["podman", "secret", "rm", secret], host);
  }
}

/** The option is one row of CSV. */
function mountOption({ source, target, writable }: Mount): string {
  const paths = [`source=${source}`, `target=${target}`].map(
    (it) => `"${it.replaceAll('"', '""')}"`,
  );
  const flags = ["bind-nonrecursive", "nosuid", "nodev", writable ? "rw" : "ro"];
  return `--mount=${["type=bind", ...paths, ...flags].join(",")}`;
}

/** Never through podman's own environment, where a variable would steer a program of root's. */
async function environmentOptions(
  berth: Berth,
  settings: ContainerSettings,
  host: Host,
): Promise<string[]> {
  const lines = settings.env.filter(fitsOnLine).map(([name, value]) => `${name}=${value}\n`);
  const options = [`--env-file=${berth.put("environment", lines.join(""))}`];
  for (const { secret, name, value } of secretsOf(berth, settings)) {
    await runTool(["podman", "secret", "create", secret, berth.put("value", value)], host);
    options.push(`--secret=${secret},type=env,target=${name}`);
  }
  return options;
}

function fitsOnLine([, value]: Variable): boolean {
  return !/[\r\n]/.test(value) && Buffer.byteLength(value) < LINE_BYTES;
}

function secretsOf(
  { uniqueName }: Berth,
  { env }: ContainerSettings,
): { secret: string; name: string; value: string }[] {
  // A secret's name has at most 64 characters, and it is the end of this one that is unique.
  const stem = `tend-${uniqueName.slice(uniqueName.lastIndexOf("-") + 1)}`;
  return env
    .filter((variable) => !fitsOnLine(variable))
    .map(([name, value], index) => ({ secret: `${stem}-${index}`, name, value }));
}
