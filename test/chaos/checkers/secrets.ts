import { entriesOf } from "../history.ts";
import type { Checker } from "./checker.ts";

/** Steps print this before the Secret's value. Outputs without it never came near one. */
export const PASSWORD_LABEL = "password=";

export const secrets: Checker = (history) => {
  const outputs = entriesOf(history, "output");
  const forms = entriesOf(history, "secret").flatMap(({ value }) => [
    value,
    Buffer.from(value).toString("base64"),
  ]);
  const exposed = outputs.filter(({ text }) => text.includes(PASSWORD_LABEL));
  return {
    observations: forms.length > 0 ? exposed.length : 0,
    of: `outputs that printed one, among ${outputs.length}`,
    violations: outputs
      .filter(({ text }) => forms.some((form) => text.includes(form)))
      .map(({ source }) => `${source} shows one`),
  };
};
