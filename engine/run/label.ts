import { Problem } from "../../apis/problem.ts";
import { textOf, type Value } from "../../apis/values/value.ts";
import type { Parameters, StepContext } from "../compile/parameters.ts";
import type { Step } from "../compile/step.ts";
import { Unknowable } from "../module/overlay.ts";
import { joinWords } from "../module/words.ts";
import { toText } from "../template/index.ts";

const LONGEST_LINE = 500;

/** A step's name, else its module and subject. What cannot be rendered is shown as written. */
export function labelOf(step: Step, context: StepContext, item?: Value): string {
  const { module, parameters, settings, written } = step;
  const writtenName = textOf(written.get("name")?.value);
  if (writtenName !== undefined) {
    const name = textOf(tryRendering(settings, "name", context)) ?? writtenName;
    const needsItem = item !== undefined && name === writtenName;
    return oneLine(needsItem ? `${name} (${toText(item)})` : name);
  }

  for (const key of module.subject) {
    const subject = tryRendering(parameters, key, context);
    if (subject === undefined) continue;
    const text = Array.isArray(subject) ? joinWords(subject.map(String)) : textOf(subject);
    return oneLine(`${module.name} ${text ?? ""}`);
  }
  const subject = written.closest([module.name, ...module.subject.slice(0, 1)]);
  return oneLine(`${module.name} ${textOf(subject.value) ?? ""}`);
}

/** Returns undefined for a parameter that cannot be rendered here. */
export function tryRendering(parameters: Parameters, name: string, context: StepContext): unknown {
  try {
    return parameters.renderOne(name, context);
  } catch (error) {
    if (error instanceof Problem || error instanceof Unknowable) return undefined;
    throw error;
  }
}

export function oneLine(text: string): string {
  const line = text
    .trim()
    .slice(0, LONGEST_LINE)
    .replace(/\s*\p{Cc}\s*/gu, " ");
  return text.trim().length > LONGEST_LINE ? `${line}...` : line;
}
