// What `secret: true` means for the step that has it.
import type { Value, ValueMap } from "../../apis/values/value.ts";
import { isMap } from "../../apis/values/value.ts";
import type { Outcome } from "../run/outcome.ts";
import { HIDDEN } from "./secrets.ts";

/** These say how a result came about, or repeat another field line by line. */
const TELL_NOTHING = [
  "attempts",
  "encoding",
  "lines",
  "msg",
  "stderr_lines",
  "stdout_lines",
  "url",
];
const SECRET_HEADER = /auth|cookie|key|location|secret|token/;

/** The part of a result that is to be hidden. A word such as `utf-8` must not become a secret. */
export function secretPartOf(result: ValueMap): Value {
  return [...result].map(([name, value]) => {
    if (TELL_NOTHING.includes(name)) return null;
    if (name !== "headers" || !isMap(value)) return value;
    return [...value].map(([header, text]) => (SECRET_HEADER.test(header) ? text : null));
  });
}

/** Without anything that the step printed, however short. That follows a problem's first line. */
export function withoutOutput(outcome: Outcome): Outcome {
  const { log, problem } = outcome;
  const [headline, ...output] = problem?.message.split("\n") ?? [];
  const message = `${headline} (its output is secret)`;
  return {
    ...outcome,
    log: log === undefined ? undefined : HIDDEN,
    problem: problem && output.length > 0 ? { ...problem, message } : problem,
  };
}
