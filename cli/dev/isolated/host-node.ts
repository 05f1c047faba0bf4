import { join } from "node:path";
import type { Home } from "../../../daemon/home/home.ts";
import { TUNING } from "../../fleet/layout.ts";
import { DevNode, worksIn } from "../dev-node.ts";
import { LAUNCHER, PROGRAM_FOLDER } from "../host/program.ts";
import type { HostSettings, ThrowawayHost } from "../host/throwaway-host.ts";
import { runTool } from "../host/tools.ts";
import { argumentsOf, send } from "../processes.ts";
import type { Network } from "./network.ts";

export const DATA_FOLDER = "/var/lib/tend/node";
const ETCD = join(PROGRAM_FOLDER, "etcd");
export const UNIT_NAME = "tend.service";
const UNIT = `[Unit]
Description=tend

[Service]
Type=exec
ExecStart=${LAUNCHER} daemon --data-dir ${DATA_FOLDER}
Environment=HOME=/root TEND_ETCD=${ETCD}
StandardOutput=append:${DATA_FOLDER}/daemon.log
KillMode=process
${TUNING}
Restart=always
RestartSec=1
`;

/** A throwaway host, with the daemon as one of its units. */
export class HostNode extends DevNode {
  readonly host: ThrowawayHost;
  readonly network: Network;

  constructor(home: Home, host: ThrowawayHost, network: Network) {
    super(home);
    this.host = host;
    this.network = network;
  }

  get pid(): number | undefined {
    return this.processes().find((pid) => argumentsOf(pid).includes("daemon"));
  }

  get isCut(): boolean {
    return this.network.isCut(this.name);
  }

  create(settings: HostSettings): void {
    this.host.create(settings);
    this.host.addUnit(UNIT_NAME, UNIT);
  }

  async start(etcd: string | undefined): Promise<void> {
    const wasOn = this.host.isOn;
    if (!wasOn) this.emptyLogIfLong();
    this.signal("SIGCONT");
    const shares = [
      { source: this.home.folder, target: DATA_FOLDER, isWritable: true },
      ...(etcd ? [{ source: etcd, target: ETCD, isWritable: false }] : []),
    ];
    await this.host.boot({ networking: this.network.plugging(this.name), shares });
    if (!wasOn) return;
    if (!this.isCut) this.network.heal(this.name);
    if (this.pid === undefined) runTool(this.host.command(["systemctl", "start", UNIT_NAME]));
  }

  signal(signal: NodeJS.Signals): void {
    for (const pid of this.processes()) send(pid, signal);
  }

  async kill(): Promise<void> {
    // Otherwise the kernel would tell the other end of each connection, as no power cut does.
    this.network.unplug(this.name);
    await this.host.cutPower();
  }

  private processes(): number[] {
    const inUnit = this.host.cgroup.pids(join("system.slice", UNIT_NAME));
    return inUnit.filter((pid) => worksIn(DATA_FOLDER, pid));
  }
}
