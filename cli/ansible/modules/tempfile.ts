import { textOf } from "../../../apis/values/value.ts";
import { step, type Converter } from "./converter.ts";

export const tempfile: Converter = {
  names: ["tempfile"],
  convert(task) {
    const { args } = task;
    const [folder, suffix] = [textOf(args.take("path")), textOf(args.take("suffix"))];
    const words = [
      folder === undefined ? "--tmpdir" : `--tmpdir=${folder}`,
      ...(suffix ? [`--suffix=${suffix}`] : []),
      "--",
      `${textOf(args.take("prefix")) ?? "ansible."}XXXXXXXX`,
    ];
    return args.cases("state", { values: ["file", "directory"], fallback: "file" }, (state) =>
      step({
        command: { argv: ["mktemp", ...(state === "file" ? [] : ["--directory"]), ...words] },
        derive: task.derive({ path: "{{ result.stdout }}" }),
      }),
    );
  },
};
