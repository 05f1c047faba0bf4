import { requireOff, stateOf, unless } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

export const group: Converter = {
  names: ["group"],
  convert(task) {
    const { args } = task;
    args.pass("local");
    requireOff(args, "non_unique", "force");
    return step({
      group: {
        name: args.require("name"),
        state: stateOf(args),
        gid: args.take("gid"),
        system: unless(false, args.flag("system")),
        details: task.isRead("gid") || undefined,
      },
    });
  },
};
