import type { Probe } from "./probe.ts";
import { rowsOf } from "./reading.ts";

type DebianPackage = Record<"name" | "version" | "arch" | "category" | "source", string> & {
  origin: string | undefined;
};

const FORMAT = "${db:Status-Status} ${Package} ${Version} ${Architecture} ${Section}\\n";
const GONE = ["not-installed", "config-files"];

export async function listDebianPackages(probe: Probe): Promise<DebianPackage[]> {
  const rows = rowsOf(await probe.output(["dpkg-query", "--show", "--showformat", FORMAT]));
  const native = rows.find(([, name]) => name === "dpkg")?.[3];
  const installed = rows
    .filter(([status]) => !GONE.includes(status))
    .map(([, name = "", version = "", arch = "", category = ""]) => {
      const isForeign = arch !== native && arch !== "all";
      return { name: isForeign ? `${name}:${arch}` : name, version, arch, category };
    });
  const origins = await askOrigins(
    installed.map(({ name }) => name),
    probe,
  );
  return installed.map((entry) => ({ ...entry, origin: origins.get(entry.name), source: "apt" }));
}

/**
 * Who publishes the installed version of each package; empty text if no repository has it. None are
 * known while apt's sources are broken, which is no reason to fail the TaskBook that mends them.
 */
async function askOrigins(names: string[], probe: Probe): Promise<Map<string, string>> {
  const [indexes, versions] = await Promise.all([
    probe.run(["apt-cache", "policy"]),
    probe.run(["apt-cache", "policy", ...names]),
  ]);
  const releases = indexes.stdout.matchAll(/^ *-?\d+ (.+)\n +release (?:.*,)?o=([^,\n]*)/gm);
  const publishers = new Map(Array.from(releases, ([, index, origin]) => [index, origin]));

  const origins = new Map<string, string>();
  for (const paragraph of versions.stdout.split(/^(?=\S)/m)) {
    const [, name, index] = /^(\S+):\n[^]*?^ \*{3} .*\n +-?\d+ (.+)/m.exec(paragraph) ?? [];
    if (name !== undefined) origins.set(name, publishers.get(index) ?? "");
  }
  return origins;
}
