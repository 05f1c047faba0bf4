import { stateOf } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

export const localeGen: Converter = {
  names: ["locale_gen"],
  convert: ({ args }) => step({ locale: { name: args.require("name"), state: stateOf(args) } }),
};
