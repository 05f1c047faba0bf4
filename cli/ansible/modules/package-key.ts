import { expressionOf, isTemplate } from "../templates/index.ts";
import { stateOf, unless } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

export const aptKey: Converter = {
  names: ["apt_key"],
  convert: ({ args }) =>
    step({
      packageKey: {
        id: args.take("id"),
        from: args.take("url") ?? args.take("file"),
        key: args.take("data"),
        keyserver: args.take("keyserver"),
        keyring: args.take("keyring"),
        state: stateOf(args),
        validateCerts: unless(true, args.flag("validate_certs")),
      },
    }),
};

export const rpmKey: Converter = {
  names: ["rpm_key"],
  convert({ args }) {
    const key = args.require("key");
    const isId = typeof key !== "string" || !(key.includes("/") || isTemplate(key));
    const [state, id] = [stateOf(args), args.take("fingerprint")];
    const given = expressionOf(key);
    const open = {
      from: `{{ ${given} if '/' in ${given} else omit }}`,
      id: id ?? `{{ omit if '/' in ${given} else ${given} }}`,
    };
    const known = isId ? { id: key } : { from: key, id };
    return step({
      packageKey: {
        // Only a removal can do with an id.
        ...(isTemplate(key) && state !== undefined ? open : known),
        state,
        validateCerts: unless(true, args.flag("validate_certs")),
        manager: "dnf",
      },
    });
  },
};
