import { chosen } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

export const dpkgSelections: Converter = {
  names: ["dpkg_selections"],
  convert({ args, differs }) {
    const hold = chosen(args, "selection", { hold: true, install: false });
    if (hold !== false) differs("a package that is not installed is not held");
    return step({ package: { name: args.require("name"), hold, onlyInstalled: true } });
  },
};
