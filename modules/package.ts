import { defineResource } from "../engine/module/index.ts";
import { claimPackages } from "./packaging/claims.ts";
import { REMAINS } from "./packaging/dpkg.ts";
import { PACKAGES } from "./packaging/kind.ts";
import { chooseManager } from "./packaging/managers.ts";
import { PACKAGE_PARAMETERS } from "./packaging/parameters.ts";
import { UPKEEP } from "./packaging/upkeep.ts";

export const packageModule = defineResource({
  name: "package",
  summary: "Packages that are installed or absent, through apt, dnf or PackageKit.",
  example: `
    - package: chrony
    - package: { name: [nginx, curl] }
    - package: { name: postgresql-15, version: "15.*", hold: true }
    - package: { name: openssl, state: latest }
    - package: { name: telnet, state: absent, purge: true }
    - package: { upgrade: security }
    - package: { upgrade: full, refresh: true, autoremove: true }
  `,
  notes: [
    "A list is one transaction. The step's note names the other packages that it installs or " +
      "removes. Nothing asks a question, and a settings file that was edited is kept. A package " +
      "that was left half installed is finished. A virtual name stands for the provider that " +
      "is installed, or else the only one.",
    "The package lists are refreshed only when something has to be looked up in them, and they " +
      "are missing, older than `cacheAge` or than the repositories' files, or lack what is asked " +
      "for. A plan never refreshes them, and is `unknown` where that would decide. A repository " +
      "that fails to refresh fails `latest` and `upgrade`, but not an installation from another.",
    "A refresh is never counted as a change. A URL is fetched at every run, and trusted as far " +
      "as its server is: to check a checksum, `download` the file first. With dnf, a version " +
      "may also follow a hyphen.",
    "While another process holds a package lock, the step waits until its time limit, and " +
      "names that process meanwhile. A lock is never deleted.",
    '`latest` is kept as "this version or newer", so repair never downgrades. It and ' +
      "`upgrade` pass over held packages. With apt, `upgrade` removes nothing, and `security` " +
      "means the repositories with that word in their address or suite.",
    "Revert and prune never downgrade. Taking back an installation removes that package, and " +
      "keeps its settings and its dependencies, except those that came with it and need it in " +
      "turn. It is refused if another package needs it, so two that need each other, and " +
      "were both named, stay. Taking back a removal installs that package, " +
      "and not those that went with it.",
    "PackageKit may offer only a package's newest version, knows no virtual names, and does " +
      "not tell what an installation brings along. It records each question on the disk, so a " +
      "plan is `unknown` where it would have to ask.",
    "Tested on throwaway Debian 12 hosts, with signed repositories: against apt 2.6, against " +
      "Debian's build of dnf 4.14 and rpm 4.18, and against PackageKit 1.2 with its apt back " +
      "end. Not tested: dnf 5, a Red Hat system itself, and PackageKit's other back ends.",
  ],
  result: { upgraded: "From `upgrade`: the new versions, by package." },
  subject: ["name", "upgrade"],
  shorthand: "name",
  parameters: PACKAGE_PARAMETERS,
  exclusive: ["name", "state", "version", "hold"].map((other) => ["upgrade", other]),
  needs: [{ anyOf: ["name", "upgrade", "autoremove", "refresh"] }],

  ...PACKAGES.deb,
  facets: { ...PACKAGES, remains: { kind: REMAINS, want: () => null } },
  claims: claimPackages,

  reach({ name = [], manager }) {
    const { database } = chooseManager({ manager });
    const { kind } = PACKAGES[database.name];
    return name.map((it) => ({ kind, id: database.idOf(it.replace(/=.*/, "")) }));
  },

  action: UPKEEP,
});
