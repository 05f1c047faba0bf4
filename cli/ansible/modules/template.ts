import type { Converter, Task } from "./converter.ts";
import { fileOf } from "./paths/whole-file.ts";

const DIALECT = ["block", "variable", "comment"]
  .flatMap((it) => [`${it}_start_string`, `${it}_end_string`])
  .concat("newline_sequence");

export const template: Converter = {
  names: ["template"],
  convert(task) {
    const { path, found } = task.ship("src", "templates", headerOf(task));
    const named = task.args.literal("output_encoding") ?? "utf-8";
    const encoding = /^(?:latin-?1|iso-?8859-1)$/i.test(named) ? "latin1" : undefined;
    if (!encoding && !/^(?:utf-?8|ascii)$/i.test(named)) {
      throw task.args.gap("output_encoding", "is neither UTF-8 nor Latin-1");
    }
    return fileOf(task, { template: path, encoding }, found?.path);
  },
};

/** The settings of a template's own `#jinja2:` line that do what the arguments do. */
function headerOf({ args }: Task): string | undefined {
  const texts = DIALECT.flatMap((name) => {
    const text = args.literal(name)?.replaceAll("\r", "\\r").replaceAll("\n", "\\n");
    return text === undefined ? [] : [`${name}: "${text}"`];
  });
  const flags = [
    ...(args.literalFlag("trim_blocks") === false ? ["trim_blocks: False"] : []),
    ...(args.literalFlag("lstrip_blocks") ? ["lstrip_blocks: True"] : []),
  ];
  return [...flags, ...texts].join(", ") || undefined;
}
