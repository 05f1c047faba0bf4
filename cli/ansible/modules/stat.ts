// stat and slurp.
import { step, type Converter } from "./converter.ts";
import { choose, lacksFields, onlyIfOn } from "./paths/values.ts";

export const stat: Converter = {
  names: ["stat"],
  aliases: {
    ...{ dest: "path", name: "path", checksum: "checksum_algorithm" },
    ...{ checksum_algo: "checksum_algorithm" },
  },
  convert(task) {
    const { args } = task;
    args.pass("get_mime", "mime", "mime_type", "mime-type", "get_attributes", "attr", "attributes");
    args.pass("get_md5");
    lacksFields(task, "mimetype", "charset", "attr_flags");
    const algorithm = args.take("checksum_algorithm") ?? "sha1";
    const checksum = choose(args.flag("get_checksum"), true, [algorithm, undefined]);
    const path = args.require("path");
    const more = {
      follow: onlyIfOn(args.flag("follow")),
      checksum: task.isRead("checksum") ? checksum : undefined,
    };
    return step({ stat: (more.follow ?? more.checksum) ? { path, ...more } : path });
  },
};

export const slurp: Converter = {
  names: ["slurp"],
  aliases: { path: "src" },
  convert(task) {
    const path = task.args.require("src");
    return step({ read: { path, encoding: "base64" }, derive: task.derive({ source: path }) });
  },
};
