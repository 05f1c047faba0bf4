import type { ChildProcess } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Problem } from "../../../apis/problem.ts";
import { builtFile } from "../../../daemon/installation.ts";
import { Cgroup } from "../host/cgroup.ts";
import { hasEnded, runTool, startInBackground } from "../host/tools.ts";
import { quote } from "../../shell-words.ts";
import { holdsWithin, lastLines, readOrEmpty } from "../processes.ts";
import { addressOf, GATEWAY, macOf, NAME_SERVER, SUBNET, SWITCH } from "./addresses.ts";
import { listenOn, type Forward } from "./forwards.ts";

const START_TIMEOUT_MS = 30_000;

/** A bridge in a network namespace of its own, which lasts as long as the relay that runs there. */
export class Network {
  readonly cgroup: Cgroup;
  private readonly folder: string;

  constructor(folder: string) {
    this.folder = folder;
    this.cgroup = new Cgroup(this.path("network.cgroup"));
  }

  get isOnline(): boolean {
    return existsSync(this.path("online"));
  }

  get isUp(): boolean {
    const hasUplink = !this.isOnline || this.cgroup.pids().length > 1;
    return this.cgroup.has(this.pid) && hasUplink;
  }

  get nameServer(): string {
    return this.isOnline ? NAME_SERVER : "127.0.0.1";
  }

  /** The file by which the switch's network can be entered. */
  get namespace(): string {
    return namespaceOf(this.pid);
  }

  create(isOnline: boolean): void {
    mkdirSync(this.folder, { recursive: true });
    if (isOnline) writeFileSync(this.path("online"), "");
  }

  async start(forwards: Forward[]): Promise<void> {
    await this.cgroup.destroy();
    rmSync(this.path("relay.pid"), { force: true });
    this.cgroup.create();
    const relay = startInBackground(this.path("relay"), this.relayScript(), "ipc");
    await this.handOver(forwards, relay);
    if (this.isOnline) await this.startUplink(namespaceOf(relay.pid ?? 0));
    writeFileSync(this.path("relay.pid"), `${relay.pid ?? ""}\n`);
  }

  /** Lines for a host's boot script, which plug it in. */
  plugging(node: string): string {
    const address = addressOf(node);
    const ip = quote(...this.ip());
    return `${ip} link delete ${node} 2> /dev/null || true
ip link add eth0 address ${macOf(address)} up type veth peer name ${node} netns ${this.namespace}
ip address add ${address}/24 dev eth0
ip route add default via ${GATEWAY}
${ip} link set ${node} up
[ -e ${quote(this.cutMark(node))} ] || ${ip} link set ${node} master switch`;
  }

  isCut(node: string): boolean {
    return existsSync(this.cutMark(node));
  }

  /** The host's link stays up, and its packets vanish. It lasts through reboots. */
  cut(node: string): void {
    writeFileSync(this.cutMark(node), "");
    this.unplug(node);
  }

  heal(node: string): void {
    rmSync(this.cutMark(node), { force: true });
    this.setPort(node, "master", "switch");
  }

  /** Until the host's next boot. */
  unplug(node: string): void {
    this.setPort(node, "nomaster");
  }

  private get pid(): number {
    return Number(readOrEmpty(this.path("relay.pid")));
  }

  private setPort(node: string, ...setting: string[]): void {
    const hasPort = (): boolean => this.cgroup.has(this.pid) && hasInterface(this.pid, node);
    try {
      if (hasPort()) runTool([...this.ip(), "link", "set", node, ...setting]);
    } catch (error) {
      // The port of a host that has just gone off lingers for a moment.
      if (hasPort()) throw error;
    }
  }

  private relayScript(): string {
    // Offline, the switch is a gateway with no routes, so that callers are told at once.
    const wiring = `ip link set lo up
ip link add switch address ${macOf(SWITCH)} up type bridge
ip address add ${SWITCH}/24 dev switch
${this.isOnline ? "" : `ip address add ${GATEWAY}/24 dev switch`}
echo ${this.isOnline ? 0 : 1} > /proc/sys/net/ipv4/ip_forward
echo 1 > /proc/sys/net/ipv4/conf/all/arp_ignore
exec "$@"`;
    const relay = [process.execPath, builtFile("dev-relay.cjs")];
    return `set -e
${this.cgroup.joining}
exec unshare --net sh -ec ${quote(wiring, "sh", ...relay)}
`;
  }

  private async handOver(forwards: Forward[], relay: ChildProcess): Promise<void> {
    let untaken = 0;
    relay.on("message", () => untaken--).on("error", () => undefined);
    for (const { from, to } of forwards) {
      for (const listener of await listenOn(from)) {
        untaken++;
        relay.send(to, listener, () => listener.close());
      }
    }
    await this.awaitStart("relay", relay, () => untaken === 0);
    relay.disconnect();
  }

  private async startUplink(namespace: string): Promise<void> {
    const options = [`--cidr=${SUBNET}`, "--netns-type=path", "--ready-fd=3"];
    const ready = this.path("uplink.ready");
    rmSync(ready, { force: true });
    const script = `set -e
${this.cgroup.joining}
exec slirp4netns ${quote(...options, namespace, "uplink")} 3> ${quote(ready)}
`;
    const uplink = startInBackground(this.path("uplink"), script);
    await this.awaitStart("uplink", uplink, () => readOrEmpty(ready) !== "");
    runTool([...this.ip(namespace), "link", "set", "uplink", "up", "master", "switch"]);
  }

  private async awaitStart(
    name: string,
    child: ChildProcess,
    isReady: () => boolean,
  ): Promise<void> {
    await holdsWithin(START_TIMEOUT_MS, () => isReady() || hasEnded(child));
    if (isReady()) return;
    throw new Problem({
      code: "Environment",
      message: `the private network did not start:\n${lastLines(this.path(`${name}.log`))}`,
      remedy: "It needs a kernel with network namespaces, bridges and, for --online, TUN.",
    });
  }

  private ip(namespace = this.namespace): string[] {
    return ["nsenter", `--net=${namespace}`, "ip"];
  }

  private cutMark(node: string): string {
    return this.path(`${node}.cut`);
  }

  private path(name: string): string {
    return join(this.folder, name);
  }
}

function namespaceOf(pid: number): string {
  return `/proc/${pid}/ns/net`;
}

function hasInterface(pid: number, name: string): boolean {
  return readOrEmpty(`/proc/${pid}/net/dev`).includes(` ${name}:`);
}
