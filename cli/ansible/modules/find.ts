import { textOf, type Value } from "../../../apis/values/value.ts";
import { expressionOf, isTemplate } from "../templates/index.ts";
import { step, type Converter, type Task } from "./converter.ts";
import { choose, lacksFields, listed, mapped, mayBe, onlyIfOn } from "./paths/values.ts";

const SIZES: Record<string, string> = { "": "", b: "", k: "Ki", m: "Mi", g: "Gi", t: "Ti" };

export const find: Converter = {
  names: ["find"],
  aliases: { name: "paths", path: "paths", pattern: "patterns", exclude: "excludes" },
  convert(task) {
    const { args } = task;
    if (args.literalFlag("follow")) task.differs("links to directories are not followed");
    if ((args.literal("age_stamp") ?? "mtime") !== "mtime") {
      throw args.gap("age_stamp", "can only be mtime");
    }
    if (args.flag("get_checksum")) lacksFields(task, "checksum");
    lacksFields(task, "examined", "skipped_paths");
    const recursive = onlyIfOn(args.flag("recurse"));
    const [depth, type] = [args.take("depth"), args.take("file_type")];
    const contains = args.take("contains");
    const isWhole = args.literalFlag("read_whole_file") === true;
    // Ansible looks at the content only when it lists nothing but files.
    const isSearched = (type ?? "file") === "file" || isTemplate(type);
    return step({
      find: {
        path: listIn(task, "paths") ?? args.require("paths"),
        ...(args.literalFlag("use_regex") ? { match: expressionFor(task) } : wildcardsOf(task)),
        contains: isSearched ? (isWhole ? contains : anchored(contains)) : undefined,
        type: type === "file" ? undefined : type,
        recursive,
        depth: depth === undefined ? undefined : choose(recursive, false, [depth, undefined]),
        hidden: onlyIfOn(args.flag("hidden")),
        prune: recursive ? false : undefined,
        ...ageOf(task),
        ...sizeOf(task),
      },
    });
  },
};

function listIn(task: Task, name: string): Value | undefined {
  const value = task.args.take(name);
  return isTemplate(value) && !mayBe(task, name, /,/) ? value : listed(value);
}

function wildcardsOf(task: Task): object {
  const name = listIn(task, "patterns");
  return { name: name === "*" ? undefined : name, exclude: listIn(task, "excludes") };
}

/** One expression for all the patterns and all that is excluded, each from the start of a name. */
function expressionFor(task: Task): string | undefined {
  const [wanted, unwanted] = ["patterns", "excludes"].map((name) => {
    const given = listIn(task, name);
    if (given === undefined) return undefined;
    if (isTemplate(given)) return `{{ [${expressionOf(given)}] | flatten | join('|') }}`;
    return [given].flat().map(textOf).join("|");
  });
  if (wanted === undefined && unwanted === undefined) return undefined;
  const [, flags = "", rest = ""] = /^(\(\?[a-z]+\))?(.*)$/s.exec(wanted ?? "") ?? [];
  return `${flags}^${unwanted === undefined ? "" : `(?!${unwanted})`}(?:${rest})`;
}

function anchored(pattern: Value | undefined): string | undefined {
  const text = textOf(pattern);
  if (text === undefined || /^\^[^|]*$/.test(text)) return text;
  return text.replace(/^(\(\?[a-z]+\))?(.*)$/s, "$1^(?:$2)");
}

function ageOf(task: Task): object {
  const age = task.args.take("age");
  const isNewer = mayBe(task, "age", /^-/);
  const span = mapped(
    age,
    (text) => {
      const [, amount, unit] = /^-?(\d+)([smhdw]?)$/.exec(text.toLowerCase()) ?? [];
      if (amount === undefined) throw task.args.gap("age", "is no age");
      return unit === "w" ? `${Number(amount) * 7}d` : amount + (unit === "" ? "s" : (unit ?? ""));
    },
    (it) => {
      const text = `${it} | string | lower${isNewer ? " | replace('-', '')" : ""}`;
      const inUnits = `${text} | regex_replace('(?<=[0-9])$', 's')`;
      return mayBe(task, "age", /w$/i)
        ? `((${text})[:-1] | int * 7) ~ 'd' if (${text}).endswith('w') else ${inUnits}`
        : inUnits;
    },
  );
  return isNewer ? { newerThan: span } : { olderThan: span };
}

function sizeOf({ args }: Task): object {
  const size = args.literal("size");
  if (size === undefined) return {};
  const [, sign, amount, unit = ""] = /^(-?)(\d+)([bkmgt]?)$/.exec(size.toLowerCase()) ?? [];
  if (amount === undefined) throw args.gap("size", "is no size");
  return { [sign ? "atMost" : "atLeast"]: amount + (SIZES[unit] ?? "") };
}
