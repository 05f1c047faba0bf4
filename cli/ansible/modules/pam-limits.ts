import { requireOff } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

export const pamLimits: Converter = {
  names: ["pam_limits"],
  convert({ args }) {
    requireOff(args, "use_max", "use_min");
    if (args.flag("backup")) args.drop("backup", '"tend revert" brings back what was there');
    return step({
      limit: {
        domain: args.require("domain"),
        type: args.require("limit_type"),
        item: args.require("limit_item"),
        value: args.require("value"),
        comment: args.take("comment"),
        file: args.take("dest"),
      },
    });
  },
};
