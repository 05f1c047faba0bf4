// PackageKit through `pkcon`, for hosts whose own manager tend does not speak to.
import { Problem } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import { APT_LISTS } from "./apt.ts";
import type { Database, Effect, Lists, Manager, Release, Transaction } from "./model.ts";
import { attempt, toolFailure } from "./running.ts";

const OWN_LISTS: Lists = {
  folder: "/var/cache/PackageKit",
  content: /./,
  stamp: "/var/cache/PackageKit/tend-refreshed",
  sources: ["/etc/yum.repos.d", "/etc/zypp/repos.d"],
};
const NOTHING_TO_DO = 5;
const OUTDATED = /could not find|not found|Failed to fetch|download failed/i;
const ROW = /^(\w+(?: \w+)?)\s+(\S+)\.(\w+) \((\S*)\)/gm;

interface Row {
  /** Such as `Available`, or the kind of an update. */
  status: string;
  /** `name-version`, in which either part may hold hyphens. */
  release: string;
  architecture: string;
  repository: string;
}

type Listed = Row & Release;

export function packageKitOver(database: Database): Manager {
  return {
    name: "packageKit",
    database,
    lists: database.name === "deb" ? APT_LISTS : OWN_LISTS,

    async refresh(host) {
      await pkcon(["refresh", "force"], host);
    },

    async offers(ids, host) {
      const listed = await resolve(ids, host);
      return ids.map((id) => {
        const own = listed.filter((it) => it.id === id).map(({ version }) => version);
        const versions = [...new Set(own)].sort(database.compare).reverse();
        return { candidate: versions[0], versions, providers: [] };
      });
    },

    /** `pkcon` has no dry run, so what an installation brings with it is not known. */
    async simulate({ remove }, host) {
      const dependents = remove.length > 0 ? await database.dependents(remove, host) : [];
      return dependents.map((id) => ({ id, version: undefined }));
    },

    commit,

    async findUpgrades(scope, host) {
      const updates = await findUpdates(database, host);
      return updates.filter(({ status }) => scope === "all" || status === "Security");
    },

    async upgrade(_, found, host) {
      await pkcon(["update", ...(await exactIds(found, host))], host);
    },
  };
}

async function pkcon(words: string[], host: Host): Promise<Row[]> {
  const result = await attempt(["pkcon", "--plain", "--noninteractive", ...words], host);
  if (result.rc !== 0 && result.rc !== NOTHING_TO_DO) throw toolFailure("pkcon", result, OUTDATED);
  return Array.from(result.stdout.matchAll(ROW), (row) => {
    const [, status = "", release = "", architecture = "", repository = ""] = row;
    return { status, release, architecture, repository };
  });
}

/** Takes each row to be of the longest of these names that it starts with. */
function identify(rows: Row[], names: string[]): Listed[] {
  const longestFirst = names.toSorted((a, b) => b.length - a.length);
  return rows.flatMap((row) => {
    const id = longestFirst.find((name) => row.release.startsWith(`${name}-`));
    return id === undefined ? [] : { ...row, id, version: row.release.slice(id.length + 1) };
  });
}

async function resolve(ids: string[], host: Host): Promise<Listed[]> {
  return identify(await pkcon(["--filter=arch", "resolve", ...ids], host), ids);
}

async function findUpdates(database: Database, host: Host): Promise<Listed[]> {
  const rows = (await pkcon(["get-updates"], host)).filter(({ status }) => status !== "Blocked");
  const names = rows.flatMap(({ release }) =>
    Array.from(release.matchAll(/-\d/g), ({ index }) => release.slice(0, index)),
  );
  const states = names.length > 0 ? await database.read(names, host) : [];
  const installed = names.filter((_, index) => states[index]);
  return identify(rows, installed);
}

async function commit({ install, remove }: Transaction, host: Host): Promise<void> {
  const files = install.flatMap(({ file }) => file ?? []);
  const releases = install.filter(({ file }) => file === undefined);
  const exact = releases.length > 0 ? await exactIds(releases, host) : [];
  if (remove.length > 0) {
    const installed = (await resolve(remove, host)).filter(({ status }) => status === "Installed");
    await pkcon(["remove", ...new Set(installed.map(exactId))], host);
  }
  if (exact.length > 0) await pkcon(["--allow-downgrade", "install", ...exact], host);
  if (files.length > 0) await pkcon(["--allow-untrusted", "install-local", ...files], host);
}

/** Given a bare name that matches twice, `pkcon` would ask which is meant. */
function exactId({ id, version, architecture, repository }: Listed): string {
  return [id, version, architecture, repository].join(";");
}

/** Asked for a version that it does not have, PackageKit would install another without a word. */
async function exactIds(releases: Effect[], host: Host): Promise<string[]> {
  const ids = releases.map(({ id }) => id);
  const listed = await resolve(ids, host);
  return releases.map(({ id, version }) => {
    const row = listed.find((it) => it.id === id && it.version === version);
    if (row) return exactId(row);
    throw new Problem({
      code: "Expired",
      message: `PackageKit does not offer ${id} ${version}`,
      remedy: "Ask for a version that the repositories have.",
    });
  });
}
