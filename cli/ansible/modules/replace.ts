import { step, type Converter } from "./converter.ts";
import { attributesOf, writingOf } from "./paths/common.ts";
import { PATH_ALIASES } from "./paths/editing.ts";
import { lacksFields } from "./paths/values.ts";

export const replace: Converter = {
  names: ["replace"],
  aliases: PATH_ALIASES,
  convert(task) {
    const { args } = task;
    if (/^utf-?8$/i.test(args.literal("encoding") ?? "utf-8")) args.pass("encoding");
    else args.drop("encoding", "other bytes are kept, and what is put in is UTF-8");
    lacksFields(task, "backup_file");
    return step({
      replace: {
        path: args.require("path"),
        match: args.require("regexp"),
        with: args.take("replace") ?? "",
        after: args.take("after"),
        before: args.take("before"),
        force: true,
        ...attributesOf(task),
        ...writingOf(task),
      },
    });
  },
};
