import { unless } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

export const debconf: Converter = {
  names: ["debconf"],
  aliases: { pkg: "name", selection: "question", setting: "question", answer: "value" },
  convert({ args }) {
    const value = args.require("value");
    if (Array.isArray(value)) throw args.gap("value", "is converted only as text");
    return step({
      debconf: {
        package: args.require("name"),
        question: args.require("question"),
        type: args.require("vtype"),
        value,
        unseen: unless(false, args.flag("unseen")),
      },
    });
  },
};
