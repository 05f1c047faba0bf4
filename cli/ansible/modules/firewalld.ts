import { Gap } from "../report.ts";
import { chosen, either, flagOr, not, unless } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

export const firewalld: Converter = {
  names: ["firewalld"],
  convert({ args }) {
    args.pass("offline");
    const subjects = step({
      service: args.take("service"),
      port: args.take("port"),
      source: args.take("source"),
      interface: args.take("interface"),
      richRule: args.take("rich_rule"),
    });
    const state = chosen(args, "state", { enabled: "present", disabled: "absent" });
    const masquerade = args.literalFlag("masquerade");
    if (masquerade === false)
      throw args.gap("masquerade", 'is converted only as true, with a "state"');
    if (subjects.size === 0 && !masquerade)
      throw new Gap("a zone of firewalld is not made or removed by tend");
    const permanent = flagOr(args, "permanent", false);
    const rest = step({
      masquerade,
      zone: args.take("zone"),
      state: state === "present" ? undefined : state,
      permanent: unless(true, permanent),
      live: unless(true, either(flagOr(args, "immediate", false), not(permanent))),
    });
    return step({ firewalld: new Map([...subjects, ...rest]) });
  },
};
