import { expressionOr, flagOr, mayBeOmitted, requireOff } from "./choices.ts";
import { AS_COMMAND, option, switched } from "./command-words.ts";
import { step, type Converter } from "./converter.ts";

export const npm: Converter = {
  names: ["npm"],
  convert({ args, differs }) {
    differs(AS_COMMAND);
    requireOff(args, "ci");
    const [name, version, cwd] = [args.take("name"), args.take("version"), args.take("path")];
    const tool = option("", args.take("executable") ?? "npm");
    const manner = [
      ...switched("--global", flagOr(args, "global", false)),
      ...switched("--omit=dev", flagOr(args, "production", false)),
      ...switched("--omit=optional", flagOr(args, "no_optional", false)),
      ...switched("--ignore-scripts", flagOr(args, "ignore_scripts", false)),
      ...switched("--unsafe-perm", flagOr(args, "unsafe_perm", false)),
      ...option("--registry", args.take("registry")),
    ];
    const [bare = ""] = option("", name);
    const given = version === undefined ? "" : expressionOr(version, "");
    const suffix = mayBeOmitted(version)
      ? `{% if ${given} %}@{{ ${given} }}{% endif %}`
      : option("", version)
          .map((it) => `@${it}`)
          .join("");
    const line = (verb: string, what: string): string =>
      [...tool, verb, ...manner, what].join(" ").trim();
    const isListed = (what: string): string => line("ls --depth=0", what);

    return args.cases(
      "state",
      { values: ["present", "latest", "absent"], fallback: "present" },
      (state) => {
        if (state === "absent")
          return step({
            shell: { run: line("uninstall", bare), unless: `! ${isListed(bare)}`, cwd },
          });
        if (state === "present")
          return step({
            command: { run: line("install", bare + suffix), unless: isListed(bare + suffix), cwd },
          });
        const run = bare
          ? line("install", `${bare}@latest`)
          : `${line("install", "")} && ${line("update", "")}`;
        return step({
          shell: { run, unless: `${isListed(bare)} && ${line("outdated", bare)}`, cwd },
        });
      },
    );
  },
};
