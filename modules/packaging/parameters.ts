import { duration, flag, matching, oneOf, oneOrMany } from "../../apis/schema/fields.ts";
import type { Fields } from "../../apis/schema/fields.ts";

/** To apt, a name that ends in a hyphen asks for a removal. */
const name = matching(
  /^(\w([\w+.:-]*[\w+])?(=[\w*][\w+.:~^*-]*)?|\/[^\0\n]*\.(deb|rpm))$/,
  "a package's name",
  "Write it like nginx, libc6:i386, nginx=1.22.* or /tmp/agent.deb, and several as a list.",
);
const version = matching(/^[\w*][\w+.:~^*-]*$/, "a version", "Write it like 1.22.1-9 or 1.22.*.");

export const PACKAGE_PARAMETERS = {
  name: oneOrMany(name)
    .optional()
    .describe("A name, `name=version`, or the path of a `.deb` or `.rpm` file on the host."),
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
  cacheAge: duration()
    .optional()
    .describe("Older lists are refreshed. The default is 1d, or 1h for `latest` and `upgrade`."),
  upgrade: oneOf("all", "security")
    .optional()
    .describe("An action: upgrades every package, or those with security fixes."),
  manager: oneOf("apt", "dnf", "packageKit")
    .optional()
    .describe("The default is the first of these that the host has."),
};

export type PackageSpec = Fields<typeof PACKAGE_PARAMETERS>;
