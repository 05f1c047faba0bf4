import type { Host } from "../../engine/module/index.ts";
import type { Database } from "./model.ts";
import { attempt, output, toolFailure } from "./running.ts";
import { LOCK_LIST, readLocks, requireLocking, setLocks } from "./version-locks.ts";
import { compareRpm } from "./versions.ts";

/** rpm's form of `parseRows`'s input. */
const FORMAT = "%{NAME} %{ARCH} %{EVR}\\n";

export interface Row {
  name: string;
  architecture: string;
  version: string;
}

/** Of lines with a name, an architecture and a version. The newest comes first. */
export function parseRows(text: string): Row[] {
  const rows = Array.from(text.matchAll(/^(\S+) (\S+) (?:0:)?(\S+-\S+)$/gm), (row) => {
    const [, name = "", architecture = "", version = ""] = row;
    return { name, architecture, version };
  });
  return rows.sort((a, b) => compareRpm(b.version, a.version));
}

export function isRowOf(id: string, { name, architecture }: Row): boolean {
  return id === name || id === `${name}.${architecture}`;
}

export async function queryInstalled(words: string[], host: Host): Promise<Row[]> {
  const result = await attempt(["rpm", "--query", "--queryformat", FORMAT, ...words], host);
  // Its exit status counts the names that it did not find.
  if (result.rc !== 0 && /^error:/m.test(result.stderr)) throw toolFailure("rpm", result);
  return parseRows(result.stdout);
}

export const RPM: Database = {
  name: "rpm",
  files: ["/var/lib/rpm/rpmdb.sqlite", "/var/lib/rpm/Packages", LOCK_LIST],
  compare: compareRpm,
  idOf: (name) => name,

  /** Of a package that is installed in several versions, as kernels are, the newest counts. */
  async read(ids, host) {
    const rows = await queryInstalled(["--", ...ids], host);
    const locks = readLocks();
    return ids.map((id) => {
      const row = rows.find((it) => isRowOf(id, it));
      if (!row) return null;
      const { name, version } = row;
      return { version, isHeld: locks.has(`${name}-${version}`), isBroken: false };
    });
  },

  list: async (host) => (await queryInstalled(["--all"], host)).map(({ name }) => name),

  async inspect(file, host) {
    const argv = ["rpm", "--query", "--queryformat", FORMAT, "--package", file];
    const [row] = parseRows(await output(argv, host));
    return { id: row?.name ?? "", version: row?.version ?? "" };
  },

  async dependents(ids, host) {
    const { stderr } = await attempt(
      ["rpm", "--erase", "--test", "--allmatches", "--", ...ids],
      host,
    );
    const needs = stderr.matchAll(/is needed by \(installed\) (\S+)-[^-\s]+-[^-\s]+$/gm);
    return [...new Set(Array.from(needs, ([, name = ""]) => name))];
  },

  async removeAlone(ids, host) {
    await output(["rpm", "--erase", "--allmatches", "--", ...ids], host);
  },

  requireHolds: requireLocking,
  hold: setLocks,
};
