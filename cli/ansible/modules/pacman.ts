import { listed } from "./choices.ts";
import { AS_COMMAND, wordsOf } from "./command-words.ts";
import { step, type Converter } from "./converter.ts";

const STATES = ["present", "installed", "latest", "absent", "removed"] as const;

export const pacman: Converter = {
  names: ["pacman"],
  aliases: { package: "name", pkg: "name", "update-cache": "update_cache" },
  convert({ args, differs }) {
    differs(AS_COMMAND);
    const refresh = args.literalFlag("update_cache")
      ? [step({ command: "pacman --sync --refresh", changedWhen: false })]
      : [];
    const given = listed(args.take("name"));
    if (given === undefined) return refresh;

    const words = wordsOf(given);
    const changes = args.cases("state", { values: STATES, fallback: "present" }, (state) => {
      if (state === "absent" || state === "removed") {
        const installed = `pacman --query --quiet -- ${words} 2> /dev/null`;
        return step({
          shell: {
            run: `${installed} | pacman --remove --noconfirm -`,
            unless: `! ${installed} | grep -q .`,
          },
        });
      }
      const run = `pacman --sync --needed --noconfirm -- ${words}`;
      const missing = `pacman --deptest -- ${words}`;
      if (state === "latest")
        return step({ command: run, changedWhen: "'nothing to do' not in result.stdout" });
      return step({ shell: { run: `${missing} | pacman --sync --noconfirm -`, unless: missing } });
    });
    return [...refresh, ...changes];
  },
};
