import { textOf } from "../../../apis/values/value.ts";
import { step, type Converter } from "./converter.ts";
import { attributesOf, newModeOf, writingOf } from "./paths/common.ts";
import { choose, lacksFields } from "./paths/values.ts";

export const assemble: Converter = {
  names: ["assemble"],
  convert(task) {
    const { args } = task;
    args.pass("decrypt");
    lacksFields(task, "backup_file", "checksum", "md5sum");
    const isRemote = args.literalFlag("remote_src") ?? true;
    const [path, attributes] = [args.require("dest"), attributesOf(task)];
    return step({
      assemble: {
        path,
        ...(isRemote ? { from: args.require("src") } : { source: task.ship("src", "files").path }),
        match: args.take("regexp"),
        hidden: choose(args.flag("ignore_hidden"), false, [undefined, true]),
        separator: textOf(args.take("delimiter"))?.replaceAll("\\n", "\n").replaceAll("\\t", "\t"),
        ...attributes,
        newMode: newModeOf(task, attributes),
        ...writingOf(task),
      },
      derive: task.derive({ dest: path }),
    });
  },
};
