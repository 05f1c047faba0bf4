// The scripts that boot a host. They run in the host's folder, where `root` becomes its `/`.
import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { CGROUP_ROOT, type Branch, type Cgroup } from "./cgroup.ts";
import type { Layer } from "./disk.ts";
import { SYSTEM_PATH, SYSTEMD } from "./tools.ts";
import { quote } from "../../shell-words.ts";

/** What would reach past the host, to the kernel or the hardware that it shares. */
const WITHHELD_CAPABILITIES = [
  "block_suspend",
  "mac_admin",
  "mac_override",
  "mknod",
  "sys_module",
  "sys_pacct",
  "sys_rawio",
  "sys_time",
  "syslog",
  "wake_alarm",
];

/** Put before a command, this runs it with no more power than a host may have. */
export const CONFINED = [
  "setpriv",
  `--bounding-set=${WITHHELD_CAPABILITIES.map((name) => `-${name}`).join(",")}`,
  "--inh-caps=-all",
];

/** A path of the machine's that the host sees as it is, not through its disk. */
export interface Share {
  source: string;
  target: string;
  isWritable: boolean;
}

export interface BootPlan {
  layers: Layer[];
  shares: Share[];
  cgroup: Cgroup;
  branches: Branch[];
  /** Lines that give the new network namespace its interface. */
  networking: string;
}

/** Stays outside the host, and boots it again when it reboots itself. */
export function keeperScript(folder: string, keeper: Cgroup): string {
  return `set -e
${keeper.joining}
cd ${quote(folder)}
umask 022
# The kernel reports reboot(2) in a pid namespace as the death of its first process by SIGHUP.
status=129
while [ $status = 129 ]; do
  status=0
  unshare --mount --uts --ipc --net --pid --fork --kill-child sh boot.sh || status=$?
done
`;
}

/** Runs as the first process of the new namespaces, and becomes systemd. */
export function bootScript(plan: BootPlan): string {
  return `set -e
read -r pid _ < /proc/self/stat
echo "$pid" > init.pid

${OVERLAY}
mkdir -p root
${plan.layers.map(({ point, name }) => `overlay ${quote(point, name)}`).join("\n")}
${KERNEL_FILE_SYSTEMS}
${DEVICES}
${cgroupMounts(plan.branches)}
${plan.shares.map(shareMount).join("\n")}

ip link set lo up
${plan.networking}

${plan.cgroup.joining}
cd root
pivot_root . .
umount --lazy --no-canonicalize .
cd /
mount --make-rshared /
exec unshare --cgroup ${CONFINED.join(" ")} \\
  env -i container=tend PATH=${SYSTEM_PATH} ${SYSTEMD} --unit=multi-user.target
`;
}

/** The paths are relative because a comma or a colon in the folder's name would be read as syntax. */
const OVERLAY = `overlay() {
  options="lowerdir=$1,upperdir=disk/$2/upper,workdir=disk/$2/work,index=off"
  # Unless it is volatile, each unmount flushes the whole of the machine's file system.
  rm -rf "disk/$2/work/work"
  mount -t overlay -o "$options,volatile" overlay "root$1" 2> /dev/null ||
    mount -t overlay -o "$options" overlay "root$1"
}`;

const KERNEL_FILE_SYSTEMS = `
mount -t proc -o nosuid,nodev,noexec proc root/proc
mount --bind root/proc/sys/net root/proc/sys/net
for path in acpi bus fs irq scsi sys sysrq-trigger; do
  [ ! -e root/proc/$path ] || mount --rbind -o ro root/proc/$path root/proc/$path
done
mount -t sysfs -o ro,nosuid,nodev,noexec sysfs root/sys
mount -t tmpfs -o mode=755,nosuid,nodev tmpfs root/run
# The kernel's own would stay the same across the host's boots.
cat /proc/sys/kernel/random/uuid > root/run/tend-boot-id
mount --bind -o ro root/run/tend-boot-id root/proc/sys/kernel/random/boot_id`;

const DEVICES = `
mount -t tmpfs -o mode=755,nosuid tmpfs root/dev
mkdir root/dev/net root/dev/pts root/dev/shm
cp -a /dev/full /dev/null /dev/random /dev/tty /dev/urandom /dev/zero root/dev
[ ! -e /dev/net/tun ] || cp -a /dev/net/tun root/dev/net
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts root/dev/pts
mount -t tmpfs -o nosuid,nodev tmpfs root/dev/shm
ln -s pts/ptmx root/dev/ptmx
`;

/** The machine's own layout, be it version 1, 2 or both, with the host's cgroup as the top. */
function cgroupMounts(branches: Branch[]): string {
  const binds = branches.map(({ hierarchy, folder }) =>
    shareMount({ source: folder, target: hierarchy, isWritable: true }),
  );
  if (branches.some(({ hierarchy }) => hierarchy === CGROUP_ROOT)) return binds.join("\n");
  return `mount -t tmpfs -o mode=755 tmpfs root${CGROUP_ROOT}
find ${CGROUP_ROOT} -maxdepth 1 -type l -exec cp -P -t root${CGROUP_ROOT} {} +
${binds.join("\n")}
mount -o remount,ro root${CGROUP_ROOT}`;
}

function shareMount({ source, target, isWritable }: Share): string {
  const place = join("root", target);
  const making = statSync(source).isDirectory()
    ? `mkdir -p ${quote(place)}`
    : `{ mkdir -p ${quote(dirname(place))}; touch ${quote(place)}; }`;
  return `[ -e ${quote(place)} ] || ${making}
mount --bind ${isWritable ? "" : "-o ro "}${quote(source, place)}`;
}
