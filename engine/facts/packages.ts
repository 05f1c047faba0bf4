import { mapFromPlain } from "../../apis/values/plain.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { readDistribution } from "./distribution.ts";
import { listDebianPackages } from "./packages-debian.ts";
import type { Probe } from "./probe.ts";
import { readIfThere, rowsOf, settingsOf } from "./reading.ts";
import { slowTopic, type Facts } from "./topic.ts";

type Package = Facts & { name: string };

/** By family. */
const LISTERS = new Map<string, (probe: Probe) => Promise<Package[]>>([
  ["Debian", listDebianPackages],
  ["RedHat", listRpmPackages],
  ["Suse", listRpmPackages],
  ["Alpine", listAlpinePackages],
  ["Archlinux", listArchPackages],
]);

export const packages = slowTopic(
  ["packages"],
  async (probe) => {
    const { os_family } = readDistribution(readIfThere);
    const list = LISTERS.get(os_family);
    if (!list) {
      const remedy = "Ask its package manager in a command, and register the result.";
      throw probe.failure(`tend cannot list the packages of ${os_family}`, remedy);
    }
    // A name may be installed several times, as kernels are.
    const byName = new Map<string, ValueMap[]>();
    for (const entry of (await list(probe)).sort((a, b) => (a.name < b.name ? -1 : 1))) {
      byName.set(entry.name, [...(byName.get(entry.name) ?? []), mapFromPlain(entry)]);
    }
    return { packages: byName };
  },
  { isUnlisted: true },
);

export async function listRpmPackages(probe: Probe): Promise<Package[]> {
  const format = "%{NAME} %{VERSION} %{RELEASE} %{EPOCH} %{ARCH}\\n";
  const rows = rowsOf(await probe.output(["rpm", "--query", "--all", "--queryformat", format]));
  return rows.map(([name, version, release, epoch = "(none)", arch]) => ({
    name,
    version,
    release,
    epoch: epoch === "(none)" ? null : Number(epoch),
    arch: arch === "(none)" ? null : arch,
    source: "rpm",
  }));
}

export async function listAlpinePackages(probe: Probe): Promise<Package[]> {
  const lines = (await probe.output(["apk", "info", "-v"])).matchAll(/^(\S+)-(\S+)-(r\d+)$/gm);
  return Array.from(lines, ([, name = "", version, release]) => ({
    name,
    version,
    release,
    source: "apk",
  }));
}

export async function listArchPackages(probe: Probe): Promise<Package[]> {
  const paragraphs = (await probe.output(["pacman", "--query", "--info"])).trim().split("\n\n");
  return paragraphs.map((paragraph) => {
    const fields = settingsOf(paragraph.replace(/\n +/g, "  "), ":");
    const provides = fields.get("Provides") ?? "None";
    return {
      name: fields.get("Name") ?? "",
      version: fields.get("Version"),
      arch: fields.get("Architecture"),
      provides: provides === "None" ? null : provides.replace(/=\S*/g, "").split(/ +/),
      source: "pacman",
    };
  });
}
