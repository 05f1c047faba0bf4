import { step, type Converter } from "./converter.ts";

export const alternatives: Converter = {
  names: ["alternatives"],
  convert: ({ args }) =>
    step({
      alternative: {
        name: args.require("name"),
        path: args.require("path"),
        link: args.take("link"),
        priority: args.take("priority"),
        state: args.take("state"),
      },
    }),
};
