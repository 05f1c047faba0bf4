import { isOneOf, stateOf, unless } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

export const modprobe: Converter = {
  names: ["modprobe"],
  convert({ args, differs }) {
    const settings = args.literal("params")?.match(/(?:[^\s"]|"[^"]*")+/g) ?? [];
    const options = settings.map(
      (it) => it.replaceAll('"', "").split(/=(.*)/s, 2) as [string, string?],
    );
    const atBoot = isOneOf(args.take("persistent"), "present");
    if (options.length > 0 && atBoot !== true)
      differs('its "params" are also kept in /etc/modprobe.d');
    if (args.has("persistent"))
      differs("tend writes and removes only files of its own, named tend-MODULE.conf");
    return step({
      kernelModule: {
        name: args.require("name"),
        state: stateOf(args),
        atBoot: unless(true, atBoot),
        options:
          options.length > 0
            ? new Map(options.map(([key, value = "1"]) => [key, value]))
            : undefined,
      },
    });
  },
};
