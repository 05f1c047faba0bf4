import { step, type Converter } from "./converter.ts";

export const hostname: Converter = {
  names: ["hostname"],
  convert({ args, differs }) {
    args.pass("use");
    differs("the name is not also kept in /etc/machine-info, for display");
    return step({ hostname: args.require("name") });
  },
};
