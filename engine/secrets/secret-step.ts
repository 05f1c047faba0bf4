// What `secret: true` means for the step that has it.
import { isMap, type Value, type ValueMap } from "../../apis/values/value.ts";
import { namesAssignedBy } from "../compile/assigned-names.ts";
import type { Library } from "../compile/library.ts";
import type { Step } from "../compile/model.ts";
import { SENSITIVE_OUTPUTS } from "../module/module.ts";
import type { Outcome } from "../run/outcome.ts";
import { LazyMap, OMIT } from "../template/contract.ts";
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
/** With these, its `stderr` is the shell's or tend's own complaint. */
const NEVER_STARTED: unknown[] = [126n, 127n];
const SECRET_HEADER = /auth|cookie|key|location|secret|token/;

/** The part of a result that is to be hidden. A word such as `utf-8` must not become a secret. */
export function secretPartOf(result: ValueMap): Value {
  // What `stat` finds, such as the owner `root`, is about a secret and not one itself.
  if (result.has("exists")) return result.get("checksum") ?? null;
  return [...result].map(([name, value]) => {
    if (name === "stderr" && NEVER_STARTED.includes(result.get("rc"))) return null;
    if (TELL_NOTHING.includes(name)) return null;
    if (name !== "headers" || !isMap(value)) return value;
    return [...value].map(([header, text]) => (SECRET_HEADER.test(header) ? text : null));
  });
}

/** What a result holds that is secret even if its step is not. That of a loop holds its items'. */
export function sensitiveIn(result: Value | undefined): Value {
  if (!isMap(result)) return null;
  const [own, items] = [result.get(SENSITIVE_OUTPUTS), result.get("results")];
  if (own === undefined && items === undefined) return null;
  return [isMap(own) ? own : null, Array.isArray(items) ? items.map(sensitiveIn) : null];
}

/** All that a secret step has found, set or loaded. */
export function secretsIn({ values, assignments }: Outcome, { files }: Library): Value {
  const { set = [], loaded = [] } = assignments ?? {};
  const given = [...set].map(([, data]) =>
    data instanceof Error || data instanceof LazyMap || data === OMIT ? null : data,
  );
  const read = loaded.map((path) => files.yaml(path)?.value ?? null);
  return [values ? secretPartOf(values) : null, given, read];
}

/** Of the variables that a step gave values on another node, those that came from secret steps. */
export function secretsAmong(assigned: ValueMap, secretSteps: Step[], library: Library): Value {
  const steps = [...library.stepsWithin(secretSteps)];
  const names = new Set(
    secretSteps.flatMap((step) => [step.register ?? "", ...namesAssignedBy(step, library)]),
  );
  return [...names].map((name) => {
    const value = assigned.get(name) ?? null;
    const source = steps.find(({ register }) => register === name);
    if (!source || !isMap(value)) return value;
    const results = source.loop ? value.get("results") : [value];
    return (Array.isArray(results) ? results.filter(isMap) : []).map((result) =>
      secretPartOf(new Map([...result].filter(([key]) => key !== source.loop?.as))),
    );
  });
}

/** Without what the step printed, which follows a problem's first line, or what it would run. */
export function withoutOutput(outcome: Outcome, { body }: Step): Outcome {
  const { log, note, problem } = outcome;
  const [headline, ...output] = problem?.message.split("\n") ?? [];
  const quotesValues =
    ["fail", "assert"].includes(body.type) ||
    ["InvalidValue", "Template"].includes(problem?.code ?? "");
  const message = quotesValues
    ? `a secret step failed, and why is secret too`
    : `${headline} (its output is secret)`;
  return {
    ...outcome,
    log: log === undefined ? undefined : HIDDEN,
    note: note?.replace(/^(would \w+:?) .*?(; on [\w.-]+)?$/, `$1 ${HIDDEN}$2`),
    problem: problem && (quotesValues || output.length > 0) ? { ...problem, message } : problem,
  };
}
