import { either, flagOr, orElse, stateOf, unless } from "./choices.ts";
import { flagOf } from "./arguments.ts";
import { step, type Converter } from "./converter.ts";

export const sysctl: Converter = {
  names: ["sysctl"],
  aliases: { key: "name", val: "value" },
  convert({ args }) {
    const value = args.take("value");
    const flag = flagOf(value);
    return step({
      sysctl: {
        name: args.require("name"),
        value: flag === undefined ? value : Number(flag),
        state: stateOf(args),
        file: orElse(args.take("sysctl_file"), "/etc/sysctl.conf"),
        live: unless(true, either(flagOr(args, "reload", true), flagOr(args, "sysctl_set", false))),
        optional: unless(false, args.flag("ignoreerrors")),
        compact: true,
      },
    });
  },
};
