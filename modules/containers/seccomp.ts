// Turns the seccomp profile that podman ships into a runtime's, for a process with no capabilities.
import { release } from "node:os";
import { textIfThere } from "../system/text-files.ts";

const PROFILES = ["/etc/containers/seccomp.json", "/usr/share/containers/seccomp.json"];

/** By Node's name for each: the profile's, and libseccomp's. */
const ARCHITECTURES: Partial<Record<NodeJS.Architecture, [string, string]>> = {
  x64: ["amd64", "SCMP_ARCH_X86_64"],
  arm64: ["arm64", "SCMP_ARCH_AARCH64"],
  arm: ["arm", "SCMP_ARCH_ARM"],
  ppc64: ["ppc64le", "SCMP_ARCH_PPC64LE"],
  riscv64: ["riscv64", "SCMP_ARCH_RISCV64"],
  s390x: ["s390x", "SCMP_ARCH_S390X"],
};

interface Condition {
  caps?: string[];
  arches?: string[];
  minKernel?: string;
}

interface Rule {
  names: string[];
  action: string;
  errnoRet?: number;
  args?: object[] | null;
  includes?: Condition;
  excludes?: Condition;
}

interface Profile {
  defaultAction: string;
  defaultErrnoRet?: number;
  archMap?: { architecture: string; subArchitectures?: string[] | null }[];
  syscalls?: Rule[];
}

export function seccompFilter(): object | undefined {
  const text = PROFILES.map(textIfThere).find((it) => it !== undefined);
  if (text === undefined) return undefined;
  const {
    defaultAction,
    defaultErrnoRet,
    archMap = [],
    syscalls = [],
  } = JSON.parse(text) as Profile;
  const [arch = "", native] = ARCHITECTURES[process.arch] ?? [];
  const own = archMap.find(({ architecture }) => architecture === native);
  return {
    defaultAction,
    defaultErrnoRet,
    architectures: own && [own.architecture, ...(own.subArchitectures ?? [])],
    syscalls: syscalls
      .filter(({ includes }) => verdictsOn(includes, arch).every(Boolean))
      .filter(({ excludes }) => !verdictsOn(excludes, arch).some(Boolean))
      .map(({ names, action, errnoRet, args }) => ({ names, action, errnoRet, args: args ?? [] })),
  };
}

/** For each thing that a condition asks, whether it is so. */
function verdictsOn({ caps, arches, minKernel }: Condition = {}, arch: string): boolean[] {
  return [
    ...(caps?.length ? [false] : []),
    ...(arches?.length ? [arches.includes(arch)] : []),
    ...(minKernel ? [release().localeCompare(minKernel, "en", { numeric: true }) >= 0] : []),
  ];
}
