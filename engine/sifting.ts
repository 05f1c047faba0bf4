// What a Trigger's expressions make of Events. They see `event`, and nothing of any host.
import { asProblem, throwIfAny, type ProblemData } from "../apis/problem.ts";
import { printJson } from "../apis/manifests/print.ts";
import type { Sourced } from "../apis/values/source.ts";
import type { Value, ValueMap } from "../apis/values/value.ts";
import { Problems } from "./compile/problems.ts";
import { compileTrigger, type CompiledTrigger } from "./compile/trigger.ts";
import { hostlessContext } from "./hostless.ts";
import { OMIT, toText, type Context, type Omit } from "./template/index.ts";

/** Without either, the Event does not match. */
export interface Judgement {
  group?: string;
  problem?: ProblemData;
}

export function judgeEvents(trigger: Sourced, events: readonly ValueMap[]): Judgement[] {
  const { when, by } = compiled(trigger);
  return events.map((event) => {
    const context = contextOf(event);
    try {
      if (when?.(context) !== undefined) return {};
      return { group: toText(given(by ? by.evaluate(context) : event.get("node")) ?? "") };
    } catch (error) {
      return { problem: asProblem(error).toData() };
    }
  });
}

/** Values are rendered before they are written as JSON, so no Event's text can add a field. */
export function webhookBody(trigger: Sourced, event: ValueMap): string {
  return printJson(given(compiled(trigger).body?.(contextOf(event))));
}

function given(value: Value | Omit | undefined): Value {
  return value === OMIT || value === undefined ? null : value;
}

function compiled(trigger: Sourced): CompiledTrigger {
  const problems = new Problems();
  const parts = compileTrigger(trigger, problems);
  throwIfAny(problems.all);
  return parts;
}

function contextOf(event: ValueMap): Context {
  return hostlessContext(
    (name) => (name === "event" ? event : undefined),
    () => ["event"],
  );
}
