import { existsSync } from "node:fs";
import { readFirmware } from "./hardware.ts";
import { readIfThere } from "./reading.ts";
import { quickTopic } from "./topic.ts";

interface Sign {
  type: string;
  role: "guest" | "host";
}

type Clues = [pattern: RegExp, type: string][];

const IN_CONTROL_GROUPS: Clues = [
  [/\/docker(?:\/|-[\da-f]+\.scope)/, "docker"],
  [/\/lxc\/|\/machine-lxc/, "lxc"],
  [/\/containerd\.service/, "containerd"],
];

const IN_FIRST_ENVIRONMENT: Clues = [
  [/(?:^|\0)container=lxc/, "lxc"],
  [/(?:^|\0)container=podman/, "podman"],
  [/(?:^|\0)container=[^\0]/, "container"],
];

/** In lines of `NAME=VALUE`. */
const IN_FIRMWARE: Clues = [
  [/^product_name=(?:KVM|KVM Server|Bochs|AHV)$/m, "kvm"],
  [/^sys_vendor=oVirt$/m, "oVirt"],
  [/^product_family=RHV$/m, "RHV"],
  [/^product_name=RHEV Hypervisor$/m, "RHEV"],
  [/^product_name=VMware/m, "VMware"],
  [/^product_name=OpenStack (?:Compute|Nova)$/m, "openstack"],
  [/^bios_vendor=Xen$/m, "xen"],
  [/^bios_vendor=innotek GmbH$/m, "virtualbox"],
  [/^bios_vendor=(?:Amazon EC2|DigitalOcean|Hetzner)$/m, "kvm"],
  [/^sys_vendor=(?:QEMU|Amazon EC2|DigitalOcean|Google|Scaleway|Nutanix)$/m, "kvm"],
  [/^sys_vendor=KubeVirt$/m, "KubeVirt"],
  [/^sys_vendor=Microsoft Corporation$/m, "VirtualPC"],
  [/^sys_vendor=Parallels /m, "parallels"],
  [/^sys_vendor=OpenStack Foundation$/m, "openstack"],
  [/^product_name=BHYVE/m, "bhyve"],
];

const FIRMWARE_FIELDS = ["product_name", "product_family", "sys_vendor", "bios_vendor"];

export const virtualization = quickTopic(
  [
    "virtualization_type",
    "virtualization_role",
    "virtualization_tech_guest",
    "virtualization_tech_host",
  ],
  () => {
    const signs = [...containerSigns(), ...machineSigns()];
    const typesAs = (role: Sign["role"]): string[] =>
      [...new Set(signs.filter((sign) => sign.role === role).map(({ type }) => type))].sort();
    return {
      // The innermost layer is the one that counts.
      virtualization_type: signs[0]?.type ?? "NA",
      virtualization_role: signs[0]?.role ?? "NA",
      virtualization_tech_guest: typesAs("guest"),
      virtualization_tech_host: typesAs("host"),
    };
  },
);

function containerSigns(): Sign[] {
  const isOpenVz = existsSync("/proc/vz") && !existsSync("/proc/lve") && !existsSync("/proc/bc");
  const bySystemd = readIfThere("/run/systemd/container");
  const signs = [
    ...guestBy(IN_CONTROL_GROUPS, readIfThere("/proc/1/cgroup")),
    ...guestBy(IN_FIRST_ENVIRONMENT, readIfThere("/proc/1/environ")),
    ...signIf(isOpenVz, "openvz", "guest"),
    ...signIf(bySystemd !== "", bySystemd, "guest"),
    ...signIf(existsSync("/.dockerenv"), "docker", "guest"),
  ];
  return [...signs, ...signIf(signs.length > 0, "container", "guest")];
}

function machineSigns(): Sign[] {
  const isXenHost = readIfThere("/proc/xen/capabilities").includes("control_d");
  const firmware = FIRMWARE_FIELDS.map((name) => `${name}=${readFirmware(name)}`).join("\n");
  const modules = readIfThere("/proc/modules");
  return [
    ...signIf(existsSync("/proc/xen"), "xen", isXenHost ? "host" : "guest"),
    ...guestBy(IN_FIRMWARE, firmware),
    ...signIf(
      /QEMU Virtual CPU|emulated by qemu/.test(readIfThere("/proc/cpuinfo")),
      "kvm",
      "guest",
    ),
    ...signIf(/^kvm /m.test(modules), "kvm", "host"),
    ...signIf(/^vboxdrv /m.test(modules), "virtualbox", "host"),
    ...signIf(/^virtio /m.test(modules), "kvm", "guest"),
    ...signIf(existsSync("/dev/kvm"), "kvm", "host"),
  ];
}

function guestBy(clues: Clues, text: string): Sign[] {
  return clues.flatMap(([pattern, type]) => signIf(pattern.test(text), type, "guest"));
}

function signIf(isSeen: boolean, type: string, role: Sign["role"]): Sign[] {
  return isSeen ? [{ type, role }] : [];
}
