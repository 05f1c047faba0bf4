import { textOf } from "../../../apis/values/value.ts";
import { Gap } from "../report.ts";
import { expressionOf, isTemplate } from "../templates/index.ts";
import { step, type Converter } from "./converter.ts";

export const pause: Converter = {
  names: ["pause"],
  convert(task) {
    const { args } = task;
    args.pass("echo");
    const [prompt, minutes] = [args.take("prompt"), args.take("minutes")];
    const amount = minutes ?? args.take("seconds");
    // Going on unasked would take away what the pause was there for.
    if (amount === undefined) {
      throw new Gap(
        "a run cannot wait for a person at a terminal: end the TaskBook here, or ask for a variable",
      );
    }
    const whole = isTemplate(amount)
      ? `{{ ${expressionOf(amount)} | int }}`
      : Math.max(0, Number.parseInt(textOf(amount) ?? "") || 0);
    const wait = step({ waitFor: { delay: `${whole}${minutes === undefined ? "s" : "m"}` } });
    return prompt === undefined ? wait : [step({ log: prompt }), task.main(wait)];
  },
};
