// The network namespace that a container joins.
import { statSync } from "node:fs";
import { Problem } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import { isNamespace } from "../links/namespace-kind.ts";
import { namespaceOfProcess } from "../links/process-namespace.ts";
import { runTool } from "../system/tools.ts";

/** At 0, listening on port 80 takes no capability. Each namespace has its own. */
export const LOWEST_PORT = "net.ipv4.ip_unprivileged_port_start";

export function isPath(network: string): boolean {
  return network.startsWith("/");
}

/** The host's namespace is `host` by whichever name, so that its settings are left alone. */
export function resolveNetwork(network: string): string {
  if (!isPath(network)) return network;
  if (isNamespace(network))
    return inodeOf(network) === namespaceOfProcess("self") ? "host" : network;
  throw new Problem({
    code: "NotFound",
    message: `there is no network namespace ${network}`,
    remedy: 'Make it with "netns" in an earlier step, or correct "network".',
  });
}

export async function openLowPorts(namespace: string, host: Host): Promise<void> {
  const setting = `/proc/sys/${LOWEST_PORT.replaceAll(".", "/")}`;
  await runTool(["nsenter", `--net=${namespace}`, "tee", setting], host, { stdin: "0\n" });
}

/** Whether another namespace has been given the name of the one that a process is in. */
export function isLeftBehind(pid: number, network: string): boolean {
  return isPath(network) && isNamespace(network) && inodeOf(network) !== namespaceOfProcess(pid);
}

function inodeOf(path: string): number {
  return statSync(path).ino;
}
