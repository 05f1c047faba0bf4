import { expressionOf, isTemplate } from "../templates/index.ts";
import { flagOr, listed, not, requireOff } from "./choices.ts";
import { AS_COMMAND, option, switched, wordsOf } from "./command-words.ts";
import { step, type Converter } from "./converter.ts";

const ZYPPER = "zypper --non-interactive";
const STATES = ["present", "installed", "latest", "absent", "removed"] as const;

export const zypper: Converter = {
  names: ["zypper"],
  aliases: { pkg: "name", refresh: "update_cache" },
  convert({ args, differs }) {
    differs(AS_COMMAND);
    if ((args.literal("type") ?? "package") !== "package")
      throw args.gap("type", "is converted only as package");
    const tool = [
      ZYPPER,
      ...switched("--no-gpg-checks", flagOr(args, "disable_gpg_check", false)),
    ].join(" ");
    const manner = [
      ...switched("--no-recommends", flagOr(args, "disable_recommends", true)),
      ...switched("--oldpackage", flagOr(args, "oldpackage", false)),
    ];
    const refresh = args.literalFlag("update_cache")
      ? [step({ command: `${tool} refresh`, changedWhen: false })]
      : [];
    const words = wordsOf(listed(args.require("name")) ?? []);
    const install = [tool, "install --auto-agree-with-licenses", ...manner, "--"].join(" ");
    const changes = args.cases("state", { values: STATES, fallback: "present" }, (state) => {
      if (state === "latest")
        return step({
          command: `${install} ${words}`,
          changedWhen: "'Nothing to do' not in result.stdout",
        });
      // zypper would also upgrade what is installed, and fail to remove what is not.
      const isRemoval = state === "absent" || state === "removed";
      const pending = `for name in ${words}; do rpm --quiet --query --whatprovides "$name" ${isRemoval ? "&&" : "||"} echo "$name"; done`;
      return step({
        shell: {
          run: `${isRemoval ? `${tool} remove --` : install} $(${pending})`,
          unless: `test -z "$(${pending})"`,
        },
      });
    });
    return [...refresh, ...changes];
  },
};

export const zypperRepository: Converter = {
  names: ["zypper_repository"],
  aliases: { refresh: "autorefresh" },
  convert({ args, differs }) {
    differs(`${AS_COMMAND}, and a repository of that name that exists keeps its settings`);
    requireOff(args, "overwrite_multiple");
    const [name = ""] = option("", args.require("name"));
    const exists = `zypper repos ${name}`;
    const url = args.take("repo");
    const manner = [
      ...switched("--refresh", flagOr(args, "autorefresh", true)),
      ...switched("--no-gpgcheck", flagOr(args, "disable_gpg_check", false)),
      ...switched("--disable", not(flagOr(args, "enabled", true))),
      ...option("--name", args.take("description")),
      ...option("--priority", args.take("priority")),
    ];
    const importsKeys = args.literalFlag("auto_import_keys");
    const isRefreshed = args.literalFlag("runrefresh") === true || importsKeys;
    return args.cases("state", { values: ["present", "absent"], fallback: "present" }, (state) => {
      if (state === "absent")
        return step({ shell: { run: `${ZYPPER} removerepo ${name}`, unless: `! ${exists}` } });
      if (url === undefined) throw args.gap("repo", "is missing");
      // A file of repositories gives them their names.
      const alias = isTemplate(url)
        ? `{% if not ${expressionOf(url)}.endswith('.repo') %}${name}{% endif %}`
        : name;
      const own = typeof url === "string" && url.endsWith(".repo") ? [] : [alias];
      const add = [ZYPPER, "addrepo", ...manner, ...option("", url), ...own].join(" ");
      const refresh = `${ZYPPER}${importsKeys ? " --gpg-auto-import-keys" : ""} refresh ${name}`;
      return step({ shell: { run: isRefreshed ? `${add} && ${refresh}` : add, unless: exists } });
    });
  },
};
