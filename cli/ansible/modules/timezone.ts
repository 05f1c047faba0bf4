import { step, type Converter } from "./converter.ts";

export const timezone: Converter = {
  names: ["timezone"],
  convert: ({ args }) => step({ timezone: { name: args.require("name"), timedatectl: true } }),
};
