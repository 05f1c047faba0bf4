import type { Host } from "../../engine/module/index.ts";
import { parseEffects, parsePolicies, parseProviders, type Policy } from "./apt-output.ts";
import { DPKG } from "./dpkg.ts";
import type { Effect, Lists, Manager, Manner, Transaction } from "./model.ts";
import { attempt, output, toolFailure } from "./running.ts";
import { matchesName } from "./versions.ts";

const settings = (...all: string[]): string[] => all.flatMap((setting) => ["-o", setting]);

/** Otherwise a name that apt does not know is tried as a regular expression. */
const LITERALLY = settings("APT::Cmd::Pattern-Only=true");
/** Even a question has apt write its caches and a log. */
const WRITING_NOTHING = settings(
  "Dir::Cache::pkgcache=",
  "Dir::Cache::srcpkgcache=",
  "Dir::Log::Planner=",
);
/** A settings file that was edited on the host is kept. */
const KEEPING_EDITS = ["--force-confdef", "--force-confold"];
const APT_GET = [
  ...["apt-get", "--quiet", "--yes", ...LITERALLY],
  ...settings("DPkg::Lock::Timeout=0", "Dpkg::Use-Pty=0", "APT::Get::AutomaticRemove=false"),
  ...settings(...KEEPING_EDITS.map((option) => `Dpkg::Options::=${option}`)),
];
/** The first installs what upgrades need, and never removes anything. */
const UPGRADES = { all: ["upgrade", "--with-new-pkgs"], full: ["dist-upgrade"] };
const AUTOREMOVE = ["--auto-remove", "autoremove"];

const OUTDATED =
  /^E: (Failed to fetch|Unable to locate|Version .* not found|.* no installation candidate)/m;

export const APT_LISTS: Lists = {
  folder: "/var/lib/apt/lists",
  content: /_Packages(\.\w+)?$/,
  sources: ["/etc/apt/sources.list", "/etc/apt/sources.list.d", "/etc/apt/keyrings"],
};

export const aptIn = (manner: Manner): Manager => ({
  name: "apt",
  database: DPKG,
  lists: APT_LISTS,

  async refresh(host) {
    await output([...APT_GET, ...settings("APT::Update::Error-Mode=any"), "update"], host);
  },

  async offers(ids, host) {
    const policies = await askPolicies(ids, host, manner);
    const virtual = ids.filter((id) => policies.get(id)?.versions.length === 0);
    const providers = parseProviders(
      virtual.length > 0 ? await ask("showpkg", virtual, host, manner) : "",
    );
    return ids.map((id) => ({
      candidate: policies.get(id)?.candidate,
      versions: policies.get(id)?.versions ?? [],
      providers: providers.get(id) ?? [],
    }));
  },

  simulate: (transaction, host) => simulate(wordsOf(transaction), host, manner),
  commit: (transaction, host) => change(wordsOf(transaction), host, manner),

  async findUpgrades(scope, host) {
    const all = await simulate(UPGRADES[scope === "full" ? scope : "all"], host, manner);
    if (scope !== "security" || all.length === 0) return all;

    // The newest version may have come another way, and hold a fix that is also offered alone.
    const ids = all.map(({ id }) => id);
    const [policies, states] = [await askPolicies(ids, host, manner), await DPKG.read(ids, host)];
    return all.filter(({ id }, index) => {
      const installed = states[index]?.version;
      const fixes = policies.get(id)?.securityVersions ?? [];
      return installed !== undefined && fixes.some((fix) => DPKG.compare(fix, installed) > 0);
    });
  },

  upgrade(scope, found, host) {
    const chosen = ["install", "--only-upgrade", "--no-remove", "--", ...found.map(({ id }) => id)];
    return change(scope === "security" ? chosen : UPGRADES[scope], host, manner);
  },

  async search(pattern, host) {
    const names = await ask("pkgnames", [pattern.replace(/[*?].*/, "")], host, manner);
    return names.split("\n").filter((name) => name !== "" && matchesName(pattern, name));
  },

  unneeded: {
    find: (host) => simulate(AUTOREMOVE, host, manner),
    remove: (purge, host) => change([...(purge ? ["--purge"] : []), ...AUTOREMOVE], host, manner),
  },
});

function wordsFor({ release, unsigned }: Manner): string[] {
  return [
    ...(release ? settings(`APT::Default-Release=${release}`) : []),
    ...(unsigned ? settings("APT::Get::AllowUnauthenticated=true") : []),
  ];
}

function ask(question: string, ids: string[], host: Host, manner: Manner): Promise<string> {
  return output(
    ["apt-cache", ...LITERALLY, ...WRITING_NOTHING, ...wordsFor(manner), question, "--", ...ids],
    host,
  );
}

async function askPolicies(
  ids: string[],
  host: Host,
  manner: Manner,
): Promise<Map<string, Policy>> {
  return parsePolicies(await ask("policy", ids, host, manner));
}

function wordsOf({ install, remove, recommends, movesHeld }: Transaction): string[] {
  const isDowngrade = install.some(({ version, from }) => {
    return from && DPKG.compare(version, from.version) < 0;
  });
  return [
    "install",
    ...(recommends === undefined ? [] : settings(`APT::Install-Recommends=${recommends}`)),
    ...(isDowngrade ? ["--allow-downgrades"] : []),
    ...(movesHeld ? ["--allow-change-held-packages"] : []),
    ...(install.some(({ from }) => from?.isBroken) ? ["--fix-broken"] : []),
    "--",
    ...install.map(({ id, version, file }) => file ?? `${id}=${version}`),
    ...remove.map((id) => `${id}-`),
  ];
}

async function simulate(words: string[], host: Host, manner: Manner): Promise<Effect[]> {
  const result = await attempt(
    [...APT_GET, ...WRITING_NOTHING, ...wordsFor(manner), "--simulate", ...words],
    host,
  );
  if (result.rc !== 0) throw toolFailure("apt-get", result);
  return parseEffects(result.stdout);
}

async function change(words: string[], host: Host, manner: Manner): Promise<void> {
  const argv = [...APT_GET, ...wordsFor(manner), ...words];
  let result = await attempt(argv, host, manner);
  if (result.stderr.includes("dpkg was interrupted")) {
    host.note("dpkg had been interrupted, and finished that work first");
    // What it cannot finish, apt may yet mend, and will report if not.
    await attempt(["dpkg", ...KEEPING_EDITS, "--configure", "--pending"], host, manner);
    result = await attempt(argv, host, manner);
  }
  if (result.rc !== 0) throw toolFailure("apt-get", result, OUTDATED);
}
