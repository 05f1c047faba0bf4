import type { Value } from "../../../apis/values/value.ts";
import { expressionOf } from "../templates/index.ts";
import type { Arguments } from "./arguments.ts";
import { chosen, flagOr, ifOn, isOneOf, orElse } from "./choices.ts";
import { option, switched } from "./command-words.ts";
import { step, type Converter } from "./converter.ts";

const DIRECTIONS = ["incoming", "outgoing", "routed"];

export const ufw: Converter = {
  names: ["ufw"],
  aliases: {
    policy: "default",
    if: "interface",
    if_in: "interface_in",
    if_out: "interface_out",
    from: "from_ip",
    src: "from_ip",
    dest: "to_ip",
    to: "to_ip",
    port: "to_port",
    protocol: "proto",
    app: "name",
  },

  convert({ args }) {
    const state = args.take("state");
    const isAction = state === "reloaded" || state === "reset";
    const logging = args.take("logging");
    const fields = step({
      ...(args.has("rule") ? ruleOf(args) : {}),
      ...policiesOf(args),
      logging: typeof logging === "boolean" ? (logging ? "on" : "off") : logging,
      enabled: isAction ? undefined : chosen(args, "state", { enabled: true, disabled: false }),
    });
    return [
      ...(isAction
        ? [step({ command: `ufw --force ${state === "reset" ? state : "reload"}` })]
        : []),
      ...(fields.size > 0 ? [step({ ufw: fields })] : []),
    ];
  },
};

function policiesOf(args: Arguments): Record<string, Value | undefined> {
  const policy = args.take("default");
  if (policy === undefined) return {};
  const direction = orElse(args.take("direction"), "incoming");
  const entries = DIRECTIONS.map((name) => {
    const isMeant = isOneOf(direction, name);
    if (typeof isMeant === "boolean") return [name, isMeant ? policy : undefined] as const;
    return [name, `{{ ${expressionOf(policy)} if ${expressionOf(isMeant)} else omit }}`] as const;
  });
  return Object.fromEntries(entries);
}

function ruleOf(args: Arguments): Record<string, Value | undefined> {
  if ((args.literal("insert_relative_to") ?? "zero") !== "zero")
    throw args.gap("insert_relative_to", "is converted only as zero");
  const words = [
    ...switched("route", flagOr(args, "route", false)),
    ...option("", args.take("rule")),
    ...option("", args.has("default") ? undefined : args.take("direction")),
    ...option("on", args.take("interface")),
    ...option("in on", args.take("interface_in")),
    ...option("out on", args.take("interface_out")),
    ...switched("log", flagOr(args, "log", false)),
    ...option("from", orElse(args.take("from_ip"), "any")),
    ...option("port", args.take("from_port")),
    ...option("to", orElse(args.take("to_ip"), "any")),
    ...option("port", args.take("to_port")),
    ...option("proto", args.take("proto")),
    ...option("app", args.take("name")),
    ...option("comment", args.take("comment")),
  ];
  const state = ifOn(flagOr(args, "delete", false), "absent");
  return { rule: words.join(" "), state, position: args.take("insert") };
}
