import { orElse, stateOf, unless } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

export const knownHosts: Converter = {
  names: ["known_hosts"],
  aliases: { host: "name" },
  convert: ({ args }) =>
    step({
      knownHost: {
        name: args.require("name"),
        key: args.take("key"),
        state: stateOf(args),
        hash: unless(false, args.flag("hash_host")),
        path: orElse(args.take("path"), "~/.ssh/known_hosts"),
      },
    }),
};
