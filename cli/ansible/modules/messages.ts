// debug, assert and fail.
import { Sourced } from "../../../apis/values/source.ts";
import { isMap, textOf, type Value } from "../../../apis/values/value.ts";
import { conditionOf } from "../tasks/conditions.ts";
import { expressionOf, isTemplate, translate } from "../templates/index.ts";
import { step, type Converter } from "./converter.ts";

export const debug: Converter = {
  names: ["debug"],
  convert({ args, site }) {
    const [variable, verbosity] = [args.raw("var"), args.take("verbosity") ?? 0n];
    const name = textOf(variable?.value);
    const shown = name === undefined || isTemplate(name) ? name : `{{ ${name} }}`;
    const value =
      shown === undefined ? undefined : translate(new Sourced(shown, variable?.source), site);
    return step({
      log:
        value === undefined
          ? (args.take("msg") ?? "Hello world!")
          : `{{ ${expressionOf(value)} | default('not defined') }}`,
      when:
        textOf(verbosity) === "0"
          ? undefined
          : `verbosity | default(0) | int >= ${expressionOf(verbosity)} | int`,
    });
  },
};

export const assert: Converter = {
  names: ["assert"],
  aliases: { msg: "fail_msg" },
  convert({ args, site }) {
    // tend says nothing of an assertion that holds.
    args.pass("quiet", "success_msg");
    const that = conditionOf(args.raw("that"), site);
    if (that === undefined) throw args.gap("that", "is missing");
    return step({ assert: { that, message: asText(args.take("fail_msg")) } });
  },
};

export const fail: Converter = {
  names: ["fail"],
  convert: ({ args }) =>
    step({ fail: asText(args.take("msg")) ?? "Failed as requested from task" }),
};

function asText(message: Value | undefined): Value | undefined {
  if (Array.isArray(message) && message.every((it) => typeof it === "string"))
    return message.join("\n");
  return Array.isArray(message) || isMap(message)
    ? `{{ ${expressionOf(message)} | string }}`
    : message;
}
