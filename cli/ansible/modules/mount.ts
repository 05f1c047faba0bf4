import { textOf, type Value } from "../../../apis/values/value.ts";
import { expressionOf, isTemplate } from "../templates/index.ts";
import type { Arguments } from "./arguments.ts";
import { expressionOr } from "./choices.ts";
import { option } from "./command-words.ts";
import { step, type Converter, type Step } from "./converter.ts";

const STATES = {
  mounted: { mounted: true },
  present: { live: false },
  ephemeral: { mounted: true, fstab: false },
  absent: { state: "absent" },
  absent_from_fstab: { state: "absent", live: false },
  unmounted: { state: "absent", fstab: false },
  remounted: {},
};

type State = keyof typeof STATES;

export const mount: Converter = {
  names: ["mount"],
  aliases: { name: "path" },

  convert({ args, differs }) {
    if (args.flag("backup")) args.drop("backup", '"tend revert" brings back what was there');
    if ((args.literal("fstab") ?? "/etc/fstab") !== "/etc/fstab")
      throw args.gap("fstab", "is converted only as /etc/fstab");
    const path = args.require("path");
    const entry = {
      source: args.take("src"),
      type: args.take("fstype"),
      options: optionsOf(args),
      dump: args.take("dump"),
      pass: args.take("passno"),
    };
    const values = Object.keys(STATES) as State[];
    return args.cases("state", { values, fallback: "mounted" }, (state) => {
      if (state === "remounted") return remount(path, entry.options);
      if (entry.type === "swap") return swapLine(args, state, path, entry);
      if (state === "absent") differs("a mount point that tend did not make stays");
      const fields = STATES[state];
      return step({ mount: { path, ...("state" in fields ? {} : entry), ...fields } });
    });
  },
};

function optionsOf(args: Arguments): Value | undefined {
  const options = args.take("opts");
  if (args.literalFlag("boot") !== false || options === undefined) return options;
  if (isTemplate(options)) throw args.gap("boot", 'is converted only if "opts" is not a template');
  const words = textOf(options)?.split(",") ?? [];
  return words.includes("defaults") || words.includes("noauto")
    ? options
    : [...words, "noauto"].join();
}

function remount(path: Value, options: Value | undefined): Step {
  const given = options === undefined || options === "defaults" ? [] : option("-o", options);
  return step({ command: ["mount -o remount", ...given, ...option("", path)].join(" ") });
}

/** Swap has no mount point, so its line is known by its source. */
function swapLine(
  args: Arguments,
  state: State,
  path: Value,
  entry: Record<string, Value | undefined>,
): Step {
  const { source, options = "defaults", dump = "0", pass = "0" } = entry;
  const field = (value: Value, fallback: string): string =>
    isTemplate(value) ? `{{ ${expressionOr(value, fallback)} }}` : (textOf(value) ?? "");
  const escaped = (value: Value): string =>
    isTemplate(value)
      ? `{{ ${expressionOf(value)} | regex_escape }}`
      : (textOf(value) ?? "").replace(/[.+*?()[\]\\]/g, "\\$&");
  const match = `^\\s*${source === undefined ? "[^#\\s]+" : escaped(source)}\\s+${escaped(path)}\\s+swap\\s`;
  if (state === "absent" || state === "absent_from_fstab")
    return step({ line: { path: "/etc/fstab", match, state: "absent" } });
  if (state !== "present" || source === undefined)
    throw args.gap("state", "of swap is converted only as present or absent");
  const line = [
    field(source, ""),
    field(path, ""),
    "swap",
    field(options, "defaults"),
    field(dump, "0"),
    field(pass, "0"),
  ];
  return step({ line: { path: "/etc/fstab", match, line: line.join(" ") } });
}
