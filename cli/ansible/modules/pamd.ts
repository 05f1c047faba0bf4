import { textOf } from "../../../apis/values/value.ts";
import { step, type Converter } from "./converter.ts";

export const pamd: Converter = {
  names: ["pamd"],
  convert({ args, differs }) {
    if (args.literal("state") !== "absent") throw args.gap("state", "is converted only as absent");
    differs("the rest of the file keeps its spacing, and gains no comment with the time");
    const words = ["type", "control", "module_path"].map((name) =>
      (args.literal(name) ?? "").replace(/[.+*?()[\]\\]/g, "\\$&").replaceAll(" ", "\\s+"),
    );
    const path = `${textOf(args.take("path")) ?? "/etc/pam.d"}/${textOf(args.require("name"))}`;
    return step({
      line: {
        path,
        match: `^\\s*${words.join("\\s+")}(\\s|$)`,
        state: "absent",
        backup: args.flag("backup"),
      },
    });
  },
};
