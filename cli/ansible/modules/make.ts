import { isMap } from "../../../apis/values/value.ts";
import { option } from "./command-words.ts";
import { step, type Converter } from "./converter.ts";

export const make: Converter = {
  names: ["make"],
  convert({ args }) {
    const settings = args.take("params") ?? new Map();
    if (!isMap(settings)) throw args.gap("params", "is converted only as a map");
    const run = [
      ...option("", args.take("make") ?? "make"),
      ...option("--jobs", args.take("jobs")),
      ...option("--file", args.take("file")),
      ...option("", args.take("target")),
      ...[...settings].map(([name, value]) => `${name}=${option("", value).join("")}`),
    ].join(" ");
    return step({ command: { run, unless: `${run} --question`, cwd: args.require("chdir") } });
  },
};
