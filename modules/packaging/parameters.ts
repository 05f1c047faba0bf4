import { duration, flag, matching, oneOf } from "../../apis/schema/fields.ts";
import type { Fields } from "../../apis/schema/fields.ts";
import { commaList } from "../../engine/module/index.ts";
import type { Manner } from "./model.ts";

/** To apt, a name that ends in a hyphen asks for a removal. */
const name = matching(
  /^([\w*]([\w+.:*?-]*[\w+*?])?(=[\w*][\w+.:~^*-]*)?|\/[^\0\n]*\.(deb|rpm)|https?:\/\/\S+)$/,
  "a package's name",
  "Write it like nginx, libc6:i386, nginx=1.22.* or /tmp/agent.deb, and several as a list.",
);
const version = matching(/^[\w*][\w+.:~^*-]*$/, "a version", "Write it like 1.22.1-9 or 1.22.*.");
const glob = matching(/^[\w*][\w+.:*?-]*$/, "a name", "Write it like epel or kernel*.");

export const PACKAGE_PARAMETERS = {
  name: commaList(name)
    .optional()
    .describe(
      "A name, which may hold `*`, `name=version`, or the path or URL of a `.deb` or `.rpm`.",
    ),
  state: oneOf("present", "absent", "latest")
    .default("present")
    .describe("`latest` also upgrades it to the newest version that the repositories offer."),
  version: version
    .optional()
    .describe("For each name that has none. It may hold `*`, and leave out epoch and revision."),
  allowDowngrade: flag().default(false).describe("Lets a version replace a newer one."),
  hold: flag()
    .optional()
    .describe("Whether upgrades pass it over. dnf needs its versionlock plugin."),
  purge: flag().default(false).describe("A removal also deletes its settings and data, for good."),
  recommends: flag()
    .optional()
    .describe("Whether what it recommends is installed with it. The default is the host's."),
  manual: flag()
    .default(false)
    .describe(
      "For apt: keeps it from `autoremove` though it came as a dependency. This is no change.",
    ),
  onlyInstalled: flag().default(false).describe("Passes over the names that are not installed."),
  startServices: flag()
    .default(true)
    .describe("If false, packages' scripts start, stop and restart no systemd unit."),
  unsigned: flag().default(false).describe("Accepts packages that no trusted key has signed."),
  release: matching(/^\w[\w.=,/ -]*$|^$/, "a release", "Write it like bookworm-backports.")
    .optional()
    .describe("For apt: the release to prefer, such as `bookworm-backports`."),
  enableRepositories: commaList(glob).optional().describe("For dnf: also uses these."),
  disableRepositories: commaList(glob).optional().describe("For dnf: does not use these."),
  exclude: commaList(glob).optional().describe("For dnf: packages to leave out."),
  allowErasing: flag().optional().describe("For dnf: removes packages that conflict, as apt does."),
  refresh: flag()
    .optional()
    .describe("Refreshes the lists first, needed or not, unless they are within `cacheAge`."),
  cacheAge: duration()
    .optional()
    .describe("Older lists are refreshed. The default is 1d, or 1h for `latest` and `upgrade`."),
  upgrade: oneOf("all", "security", "full")
    .optional()
    .describe(
      "An action: upgrades all packages or those with security fixes. `full` may remove some.",
    ),
  autoremove: flag()
    .optional()
    .describe(
      "An action, after the rest: removes what was installed only for packages that are gone.",
    ),
  manager: oneOf("apt", "dnf", "packageKit")
    .optional()
    .describe("The default is the first of these that the host has."),
};

export type PackageSpec = Fields<typeof PACKAGE_PARAMETERS>;

/** Only what differs from the default, since it is recorded with each claim. */
export function mannerOf(spec: PackageSpec): Manner {
  const { manager, release, enableRepositories, disableRepositories, exclude, allowErasing } = spec;
  const startServices = spec.startServices ? undefined : false;
  const unsigned = spec.unsigned || undefined;
  return {
    manager,
    startServices,
    unsigned,
    release,
    enableRepositories,
    disableRepositories,
    exclude,
    allowErasing,
  };
}
