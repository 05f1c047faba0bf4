import { Gap } from "../report.ts";
import { step, type Converter } from "./converter.ts";
import { attributesOf, writingOf } from "./paths/common.ts";
import { makingOf } from "./paths/editing.ts";
import { choose, lacksFields } from "./paths/values.ts";

export const iniFile: Converter = {
  names: ["ini_file"],
  aliases: { dest: "path" },
  convert(task) {
    const { args } = task;
    const [path, attributes, create] = [
      args.require("path"),
      attributesOf(task),
      args.flag("create"),
    ];
    const [key, value] = [args.take("option"), args.take("value") ?? args.take("values")];
    const [exclusive, mayBeBare] = [args.flag("exclusive"), args.flag("allow_no_value")];
    const separator = choose(args.flag("no_extra_spaces"), false, ["=", undefined]);
    const place = { path, section: args.take("section"), key };
    const rest = { uniform: true, ...attributes, ...writingOf(task) };
    lacksFields(task, "backup_file");

    const present = (): object => {
      if (key === undefined) throw new Gap('ini_file is converted only with an "option" to set');
      const keepOthers = choose(exclusive, true, [
        choose(mayBeBare, false, [true, undefined]),
        true,
      ]);
      const bare = value === undefined ? mayBeBare : undefined;
      const making = makingOf(task, create ?? true, { path, attributes });
      return {
        value,
        bare,
        separator,
        keepOthers,
        create: create === true ? undefined : create,
        ...making,
      };
    };
    return args.cases("state", { values: ["present", "absent"], fallback: "present" }, (chosen) => {
      const removed = { state: chosen, value: choose(exclusive, true, [undefined, value ?? []]) };
      return step({ ini: { ...place, ...(chosen === "present" ? present() : removed), ...rest } });
    });
  },
};
