import type { StepFields } from "../../apis/kinds/step.ts";
import type { Location, ProblemData } from "../../apis/problem.ts";
import type { Sourced } from "../../apis/values/source.ts";
import { describeType, isMap } from "../../apis/values/value.ts";
import type { Loop } from "./model.ts";
import type { Problems } from "./problems.ts";
import { compileValue, isTemplated } from "./value.ts";

/** What each field that needs a loop does. */
const LOOP_FIELDS = {
  as: "names the item of a loop",
  indexAs: "names the position in a loop",
  loopAs: "names a loop",
  label: "stands for the item of a loop",
  keepGoing: "is about the items of a loop",
};

export function compileLoop(
  given: ReadonlyMap<string, Sourced>,
  literal: <Key extends keyof StepFields>(key: Key) => StepFields[Key],
  problems: Problems,
): Loop | undefined {
  const [loop, label] = [given.get("loop"), given.get("label")];
  if (!loop) {
    for (const [key, purpose] of Object.entries(LOOP_FIELDS)) {
      if (!given.has(key)) continue;
      problems.add({
        code: "InvalidValue",
        at: given.get(key)?.keyAt,
        message: `"${key}" ${purpose}, but this step has no "loop"`,
        remedy: `Add "loop", or remove "${key}".`,
      });
    }
    return undefined;
  }

  if (!Array.isArray(loop.value) && (isMap(loop.value) || !isTemplated(loop.value))) {
    problems.add(notAList(loop.value, loop.at));
  }
  return {
    items: compileValue(loop, problems),
    at: loop.at,
    as: literal("as") ?? "item",
    indexAs: literal("indexAs"),
    loopAs: literal("loopAs"),
    label: label && compileValue(label, problems),
    keepsGoing: literal("keepGoing") ?? false,
  };
}

export function notAList(value: unknown, at: Location | undefined): ProblemData {
  return {
    code: "InvalidValue",
    at,
    message: `step loop: expected a list, found ${describeType(value)}`,
    remedy: 'Write a list, or a template that yields one: "{{ users }}", "{{ map | dict2items }}".',
  };
}
