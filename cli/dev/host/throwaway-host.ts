import type { ChildProcess } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Problem } from "../../../apis/problem.ts";
import { holdsWithin, lastLines, readOrEmpty } from "../processes.ts";
import { bootScript, CONFINED, keeperScript, type Share } from "./boot-script.ts";
import { Cgroup } from "./cgroup.ts";
import { Disk } from "./disk.ts";
import { makeFresh, type Identity } from "./fresh-system.ts";
import { isWithin } from "./mounts.ts";
import { copyProgram, LAUNCHER, PROGRAM_FOLDER } from "./program.ts";
import { hasEnded, startInBackground, SYSTEM_PATH } from "./tools.ts";
import { quote } from "../../shell-words.ts";

const BOOT_TIMEOUT_MS = 60_000;
/** A unit of the host's own makes this file when the boot is over. */
const BOOTED_MARK = "/run/tend-booted";
const BOOTED_UNIT = `[Unit]
Description=Tell the machine that this host has booted
DefaultDependencies=no
After=multi-user.target

[Service]
Type=oneshot
ExecStart=/bin/touch ${BOOTED_MARK}
`;

export interface HostSettings extends Identity {
  /** Paths of the machine's that the host is not to see. */
  hidden: string[];
}

export interface BootOptions {
  /** Lines of shell that give the host its interface. */
  networking: string;
  shares?: Share[];
}

/** systemd in namespaces of its own, over a copy-on-write view of this machine. */
export class ThrowawayHost {
  readonly folder: string;
  readonly disk: Disk;
  readonly cgroup: Cgroup;
  private readonly keeper: Cgroup;

  constructor(folder: string) {
    this.folder = folder;
    this.disk = new Disk(this.path("disk"));
    this.cgroup = new Cgroup(this.path("host.cgroup"));
    this.keeper = new Cgroup(this.path("keeper.cgroup"));
  }

  /** The machine's id for the host's first process, from when that is systemd and has the host's root. */
  get pid(): number | undefined {
    const pid = Number(readOrEmpty(this.path("init.pid")));
    const isSystemd = readOrEmpty(`/proc/${pid}/comm`) === "systemd\n";
    return isSystemd && this.cgroup.has(pid) ? pid : undefined;
  }

  /** True also in the moment of a reboot when it has no process. */
  get isOn(): boolean {
    return this.keeper.pids().length > 0;
  }

  get hasBooted(): boolean {
    const { pid } = this;
    return pid !== undefined && existsSync(`/proc/${pid}/root${BOOTED_MARK}`);
  }

  create(settings: HostSettings): void {
    // The disk will hold set-user-id programs, which the machine's users must not reach.
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const hidden = [this.folder, ...settings.hidden];
    writeFileSync(this.path("hidden"), hidden.join("\0"));
    this.disk.create();
    makeFresh(this.disk, settings, hidden);
    this.disk.link("/usr/local/bin/tend", LAUNCHER);
    this.addUnit("tend-booted.service", BOOTED_UNIT);
  }

  /** Installs a unit that starts at boot. The host must be off. */
  addUnit(name: string, content: string): void {
    const folder = "/usr/local/lib/systemd/system";
    this.disk.write(join(folder, name), content);
    this.disk.link(join(folder, "multi-user.target.wants", name), `../${name}`);
  }

  /** Turns it on unless it is on, and waits until it has booted. */
  async boot(options: BootOptions): Promise<void> {
    const keeper = this.isOn ? undefined : await this.turnOn(options);
    const isOff = (): boolean => (keeper ? hasEnded(keeper) : !this.isOn);
    await holdsWithin(BOOT_TIMEOUT_MS, () => this.hasBooted || isOff());
    if (this.hasBooted) return;
    throw new Problem({
      code: "Environment",
      message: `the host in ${this.folder} did not boot:\n${lastLines(this.path("keeper.log"))}`,
      remedy: "Its folder must be on a file system that overlayfs can write to, such as ext4.",
    });
  }

  /** Ends every process at once. Its namespaces and mounts end with them, and its disk stays. */
  async cutPower(): Promise<void> {
    await this.keeper.destroy();
    await this.cgroup.destroy();
  }

  async destroy(): Promise<void> {
    await this.cutPower();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** The machine's command that runs a command in the host, as root and with a clean environment. */
  command(argv: string[], environment: Record<string, string> = {}): string[] {
    const variables = { PATH: SYSTEM_PATH, HOME: "/root", USER: "root", ...environment };
    const enter = ["nsenter", `--target=${this.pid ?? ""}`];
    const script = `set -e
umask 022
for cgroup in ${quote(...this.cgroup.folders)}; do
  [ ! -d "$cgroup/init.scope" ] || cgroup=$cgroup/init.scope
  echo 0 > "$cgroup/cgroup.procs"
done
exec ${quote(...enter)} --mount --uts --ipc --net --cgroup env -i "$@"`;
    const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
    // In two steps, as the nsenter that waits outside would confuse systemd if it were in the cgroup.
    // setpriv looks itself up in the machine's /proc, so it must still have the machine's id.
    const outer = ["/usr/bin/env", `PATH=${SYSTEM_PATH}`, ...CONFINED, ...enter, "--pid"];
    return [...outer, "sh", "-c", script, "sh", ...assignments, ...argv];
  }

  private async turnOn(options: BootOptions): Promise<ChildProcess> {
    const { networking, shares = [] } = options;
    await this.cutPower();
    const program = { source: this.path("program"), target: PROGRAM_FOLDER, isWritable: true };
    const unseen = copyProgram(program.source)
      .map((path) => realpathSync(path))
      .filter((path) => !this.sees(path))
      .map((path) => ({ source: path, target: path, isWritable: false }));

    this.keeper.create();
    const boot = bootScript({
      layers: this.disk.layers,
      shares: [program, ...unseen, ...shares],
      branches: this.cgroup.create(),
      cgroup: this.cgroup,
      networking,
    });
    writeFileSync(this.path("boot.sh"), boot);
    return startInBackground(this.path("keeper"), keeperScript(this.folder, this.keeper));
  }

  private sees(path: string): boolean {
    const hidden = readOrEmpty(this.path("hidden")).split("\0");
    return this.disk.covers(path) && !hidden.some((folder) => isWithin(folder, path));
  }

  private path(name: string): string {
    return join(this.folder, name);
  }
}
