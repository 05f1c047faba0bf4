import { translateMode } from "../templates/index.ts";
import { orElse, requireOff } from "./choices.ts";
import { AS_COMMAND, option } from "./command-words.ts";
import { step, type Converter } from "./converter.ts";

export const opensslDhparam: Converter = {
  names: ["openssl_dhparam"],
  convert({ args, site, differs }) {
    args.pass("select_crypto_backend");
    requireOff(args, "force", "backup");
    const path = args.require("path");
    if (args.literal("state") === "absent") return step({ file: { path, state: "absent" } });

    differs(`${AS_COMMAND}, and a file that exists is kept whatever its size`);
    const run = [
      "openssl dhparam",
      ...option("-out", path),
      ...option("", orElse(args.take("size"), 4096n)),
    ].join(" ");
    const mode = args.raw("mode");
    const attributes = step({
      mode: mode && translateMode(mode, site),
      owner: args.take("owner"),
      group: args.take("group"),
    });
    const making = step({ command: { run, creates: path } });
    return attributes.size === 0
      ? making
      : [making, step({ file: new Map([["path", path], ...attributes]) })];
  },
};
