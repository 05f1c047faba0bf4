import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Host, ProcessResult } from "../../engine/module/index.ts";
import type { Effect, Manager, Manner, Offer, Transaction, UpgradeScope } from "./model.ts";
import { isRowOf, parseRows, queryInstalled, RPM, type Row } from "./rpm.ts";
import { attempt, toolFailure } from "./running.ts";

const settings = (...all: string[]): string[] => all.map((setting) => `--setopt=${setting}`);

/** When to refresh is decided elsewhere, and who holds a lock is to be told rather than waited for. */
const DNF_COMMAND = [
  ...["dnf", "--color=never"],
  ...settings("exit_on_lock=True", "clean_requirements_on_remove=False"),
];
const LENIENTLY = settings("*.skip_if_unavailable=True");
const AS_CACHED = [...LENIENTLY, ...settings("metadata_expire=-1", "*.metadata_expire=-1")];
const FORMAT = "%{name} %{arch} %{evr}\\n";

const OUTDATED =
  /No match for argument|Unable to find a match|Error downloading packages|No package .* available|Error opening/;

export const dnfIn = (manner: Manner): Manager => ({
  name: "dnf",
  database: RPM,
  lists: {
    folder: "/var/cache/dnf",
    content: /^[^@].*\.solv$/,
    stamp: "/var/cache/dnf/tend-refreshed",
    sources: ["/etc/yum.repos.d"],
    needed: manner.enableRepositories?.flatMap((id) => (/[*?]/.test(id) ? [] : `${id}.solv`)),
  },

  async refresh(host) {
    const command = [...commandFor(manner), "--assumeyes", "--refresh"];
    const strictly = settings("*.skip_if_unavailable=False");
    const result = await attempt([...command, ...strictly, "makecache"], host);
    if (result.rc === 0) return;
    // It has stopped at the first repository that failed, and the others may still be of use.
    await attempt([...command, ...LENIENTLY, "makecache"], host);
    throw toolFailure("dnf", result);
  },

  async offers(ids, host) {
    const rows = await queryAvailable(["--", ...ids], host, manner);
    const offers: Offer[] = [];
    for (const id of ids) {
      const own = rows.filter((row) => isRowOf(id, row) && row.architecture !== "src");
      const versions = [...new Set(own.map(({ version }) => version))];
      const providers = versions.length > 0 ? [] : await findProviders(id, host, manner);
      offers.push({ candidate: versions[0], versions, providers });
    }
    return offers;
  },

  async simulate(transaction, host) {
    const effects: Effect[] = [];
    for (const words of commandsOf(transaction))
      effects.push(...(await simulate(words, host, manner)));
    return effects;
  },

  async commit(transaction, host) {
    for (const words of commandsOf(transaction)) await change(words, host, manner);
  },

  findUpgrades: (scope, host) => simulate(upgradeWords(scope), host, manner),
  upgrade: (scope, _, host) => change(upgradeWords(scope), host, manner),

  async search(pattern, host) {
    return (await queryAvailable(["--", pattern], host, manner)).map(({ name }) => name);
  },

  unneeded: {
    find: (host) => simulate(["autoremove"], host, manner),
    remove: (_, host) => change(["autoremove"], host, manner),
  },
});

function commandFor(manner: Manner): string[] {
  const { disableRepositories = [], enableRepositories = [], exclude = [], unsigned } = manner;
  return [
    ...DNF_COMMAND,
    ...disableRepositories.map((id) => `--disablerepo=${id}`),
    ...enableRepositories.map((id) => `--enablerepo=${id}`),
    ...exclude.map((name) => `--exclude=${name}`),
    ...(manner.allowErasing ? ["--allowerasing"] : []),
    ...(unsigned ? ["--nogpgcheck"] : []),
  ];
}

/** Even a question has dnf write its log and its history, so they go to a folder that is gone afterwards. */
async function ask(words: string[], host: Host, manner: Manner): Promise<ProcessResult> {
  const scratch = mkdtempSync(join(tmpdir(), "tend-dnf-"));
  try {
    const quietly = [...LENIENTLY, ...settings(`logdir=${scratch}`, `persistdir=${scratch}`)];
    return await attempt(
      [...commandFor(manner), "--cacheonly", "--assumeno", ...quietly, ...words],
      host,
    );
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function queryAvailable(words: string[], host: Host, manner: Manner): Promise<Row[]> {
  const result = await ask(
    ["--quiet", "repoquery", "--queryformat", FORMAT, ...words],
    host,
    manner,
  );
  if (result.rc !== 0) throw toolFailure("dnf", result);
  return parseRows(result.stdout);
}

async function findProviders(name: string, host: Host, manner: Manner): Promise<string[]> {
  const words = ["--whatprovides", name];
  const rows = [
    ...(await queryInstalled(words, host)),
    ...(await queryAvailable(words, host, manner)),
  ];
  const names = new Set(rows.map((row) => row.name));
  return names.has(name) ? [] : [...names].sort();
}

function upgradeWords(scope: UpgradeScope): string[] {
  return scope === "security" ? ["upgrade", "--security"] : ["upgrade"];
}

/** Given a version, `install` goes to it from any other. */
function commandsOf({ install, remove, recommends, movesHeld }: Transaction): string[][] {
  const weak = recommends === undefined ? [] : settings(`install_weak_deps=${recommends}`);
  const releases = install.map(({ id, version, file }) => {
    const [, name = id, architecture = ""] = ARCHITECTURE.exec(id) ?? [];
    return file ?? `${name}-${version}${architecture}`;
  });
  const unlocked = movesHeld ? ["--disableplugin=versionlock"] : [];
  return [
    ...(remove.length > 0 ? [[...unlocked, "remove", "--", ...remove]] : []),
    ...(releases.length > 0 ? [[...weak, ...unlocked, "install", "--", ...releases]] : []),
  ];
}

const ARCHITECTURE = /^(.+)(\.(?:noarch|x86_64|i[3-6]86|aarch64|ppc64le|s390x|riscv64))$/;

async function simulate(words: string[], host: Host, manner: Manner): Promise<Effect[]> {
  const result = await ask(words, host, manner);
  const isDeclined = result.stderr.includes("Operation aborted");
  if (result.rc !== 0 && !isDeclined) throw toolFailure("dnf", result);
  return parseTable(result.stdout);
}

/** A long name has a line to itself, with the rest of its row on the next. */
function parseTable(text: string): Effect[] {
  const sections = text.matchAll(/^(Installing|Upgrading|Downgrading|Removing).*:\n((?: .*\n)+)/gm);
  return Array.from(sections).flatMap(([, verb, rows = ""]) =>
    Array.from(rows.matchAll(/^ (\S+)\s+\S+\s+(?:0:)?(\S+)/gm), ([, id = "", version]) => {
      return { id, version: verb === "Removing" ? undefined : version };
    }),
  );
}

async function change(words: string[], host: Host, manner: Manner): Promise<void> {
  const result = await attempt(
    [...commandFor(manner), "--assumeyes", ...AS_CACHED, ...words],
    host,
    manner,
  );
  if (result.rc !== 0) throw toolFailure("dnf", result, OUTDATED);
}
