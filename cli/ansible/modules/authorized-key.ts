import { flagOr, stateOf, unless } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

export const authorizedKey: Converter = {
  names: ["authorized_key"],
  convert({ args }) {
    args.pass("follow");
    if (args.flag("validate_certs") === false)
      throw args.gap("validate_certs", "cannot be turned off");
    const path = args.take("path");
    const ownFolder = unless(false, flagOr(args, "manage_dir", true));
    return step({
      authorizedKey: {
        user: args.require("user"),
        key: args.require("key"),
        state: stateOf(args),
        options: args.take("key_options"),
        comment: args.take("comment"),
        exclusive: unless(false, args.flag("exclusive")),
        ...(path === undefined ? {} : { path, ownFile: true, ownFolder }),
      },
    });
  },
};
