import { flagOr } from "./choices.ts";
import { AS_COMMAND, option, switched } from "./command-words.ts";
import { step, type Converter } from "./converter.ts";

export const snap: Converter = {
  names: ["snap"],
  convert({ args, differs }) {
    differs(`${AS_COMMAND}, and a snap that is installed keeps its channel`);
    const manner = [
      ...switched("--classic", flagOr(args, "classic", false)),
      ...option("--channel", args.take("channel")),
    ];
    const names = [args.require("name")].flat().flatMap((it) => option("", it));
    return args.cases("state", { values: ["present", "absent"], fallback: "present" }, (state) =>
      names.map((name) =>
        state === "present"
          ? step({
              command: {
                run: ["snap install", ...manner, name].join(" "),
                creates: `/snap/${name}/current`,
              },
            })
          : step({ command: { run: `snap remove ${name}`, removes: `/snap/${name}/current` } }),
      ),
    );
  },
};
