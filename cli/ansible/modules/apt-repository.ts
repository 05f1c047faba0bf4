import { translateMode } from "../templates/index.ts";
import { orElse, stateOf } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

export const aptRepository: Converter = {
  names: ["apt_repository"],
  aliases: { "update-cache": "update_cache" },
  convert({ args, site }) {
    // The last two are only for a PPA.
    args.pass(
      "install_python_apt",
      "update_cache_retries",
      "update_cache_retry_max_delay",
      "codename",
      "validate_certs",
    );
    const line = args.require("repo");
    if (typeof line === "string" && line.startsWith("ppa:")) {
      throw args.gap("repo", 'is a PPA: give its URL and key to a "packageRepository" step');
    }
    const mode = args.raw("mode");
    return step({
      aptSource: {
        line,
        file: args.take("filename"),
        state: stateOf(args),
        mode: mode && translateMode(mode, site),
        refresh: orElse(args.flag("update_cache"), true) || undefined,
      },
    });
  },
};
