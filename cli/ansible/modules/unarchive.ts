import { textOf, type Value } from "../../../apis/values/value.ts";
import { isTemplate } from "../templates/index.ts";
import { step, type Converter, type Task } from "./converter.ts";
import { attributesOf, guarded } from "./paths/common.ts";
import { lacksFields, listed, mayBe } from "./paths/values.ts";
import { validationOf } from "./paths/web.ts";

export const unarchive: Converter = {
  names: ["unarchive"],
  convert(task) {
    const { args } = task;
    args.pass("decrypt", "io_buffer_size", "unsafe_writes");
    if (args.flag("list_files")) lacksFields(task, "files");
    if (args.literalFlag("keep_newer"))
      throw args.gap("keep_newer", 'has no counterpart but "keep"');
    const { strip, excluded } = optionsOf(task);
    const attributes = attributesOf(task);
    const path = args.require("dest");
    const exclude = membersOf(task, "exclude", strip, excluded);
    const converted = step({
      archive: {
        path,
        ...originOf(task),
        strip,
        include: membersOf(task, "include", strip),
        exclude,
        ...attributes,
        fileMode: attributes.mode,
        programs: attributes.mode === undefined ? undefined : false,
        trusted: true,
        validateCerts: validationOf(args.flag("validate_certs")),
      },
      derive: task.derive({ dest: path }),
    });
    return guarded(task, converted);
  },
};

function originOf(task: Task): object {
  const { args } = task;
  if (args.literalFlag("remote_src") ?? args.literalFlag("copy") === false) {
    if (mayBe(task, "src", /:\/\//)) task.differs("the archive is fetched once, not at each run");
    return { from: args.require("src") };
  }
  const { path, content } = task.ship("src", "files");
  if (content !== undefined) throw args.gap("src", "is encrypted");
  return { source: path };
}

function optionsOf({ args }: Task): { strip: Value | undefined; excluded: string[] } {
  const given = [args.take("extra_opts") ?? []].flat().map((it) => textOf(it) ?? "");
  const words = given.flatMap((it) => (isTemplate(it) ? it : it.split(/[,\s]+/)));
  const options = words
    .join("\0")
    .replace(/\0(?!-)/g, "=")
    .split("\0")
    .filter(Boolean);
  const found: ReturnType<typeof optionsOf> = { strip: undefined, excluded: [] };
  for (const option of options) {
    const [, name, value = ""] = /^(.*?)(?:[= ](.*))?$/s.exec(option) ?? [];
    if (name === "--strip-components" || name === "--strip") {
      found.strip = /^\d+$/.test(value) ? BigInt(value) : value;
    } else if (name === "--exclude") found.excluded.push(value);
    else if (name !== "--show-stored-names" && name !== "--overwrite") {
      throw args.gap("extra_opts", `has ${option}, which has no counterpart`);
    }
  }
  return found;
}

/** tar's are spelt as in the archive, and tend's as `strip` leaves them. */
function membersOf(
  task: Task,
  name: string,
  strip: Value | undefined,
  more: string[] = [],
): Value | undefined {
  const given = listed(task.args.take(name)) ?? [];
  if (isTemplate(given) && strip === undefined && more.length === 0) return given;
  const members = [...[given].flat().map((it) => textOf(it) ?? ""), ...more];
  if (members.length === 0) return undefined;
  if (isTemplate(given) || isTemplate(strip) || members.some((it) => /[*?[]/.test(it))) {
    throw task.args.gap(name, "is converted only as a list of paths with no wildcards");
  }
  if (name === "exclude" && members.some((it) => !it.includes("/"))) {
    task.differs("a name is excluded only at the top of what is unpacked, not at any depth");
  }
  const depth = Number(textOf(strip) ?? 0);
  return members.map((it) => it.split("/").slice(depth).join("/") || it);
}
