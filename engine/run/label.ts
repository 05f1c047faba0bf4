import { shownIncludedPath } from "../../apis/manifests/repository-includes.ts";
import { Problem } from "../../apis/problem.ts";
import { textOf, type Value } from "../../apis/values/value.ts";
import type { Step } from "../compile/model.ts";
import type { Parameters, StepContext } from "../compile/parameters.ts";
import { Unknowable } from "../module/overlay.ts";
import { joinWords } from "../module/words.ts";
import { NotYet } from "../not-yet.ts";
import { HIDDEN } from "../secrets/secrets.ts";
import { OMIT } from "../template/contract.ts";
import { toText } from "../template/index.ts";
import { oneLine } from "./one-line.ts";

interface LabelOptions {
  item: Value | undefined;
  /** Whether it is worth waiting for a fact or a computed value. */
  isPatient: boolean;
  /** If so, no value is shown but those that its name asks for. */
  isSecret?: boolean;
}

/** A step's name, else its module and subject. What cannot be rendered is shown as written. */
export function labelOf(step: Step, context: StepContext, options: LabelOptions): string {
  const { body, settings, written } = step;
  const { item, isPatient, isSecret = step.isSecret } = options;
  const rendered = (render: () => unknown): unknown => {
    try {
      return render();
    } catch (error) {
      if (cannotBeRendered(error) || (error instanceof NotYet && !isPatient)) return undefined;
      throw error;
    }
  };
  const label = item === undefined ? undefined : step.loop?.label;
  const withItem = (name: string): string => {
    if (item === undefined) return oneLine(name);
    const shown = isSecret ? HIDDEN : label ? rendered(() => label(context)) : item;
    return oneLine(
      shown === undefined || shown === OMIT ? name : `${name} (${toText(shown as Value)})`,
    );
  };

  const writtenName = textOf(written.get("name")?.value) || undefined;
  if (writtenName !== undefined) {
    const name = textOf(rendered(() => settings.renderOne("name", context))) || writtenName;
    return name === writtenName || label ? withItem(name) : oneLine(name);
  }
  if (body.type === "include" || body.type === "loadVars") {
    const path =
      rendered(() => body.path.render(context)) ?? written.closest([body.type, "path"]).value;
    return oneLine(`${body.type} ${shownIncludedPath(textOf(path) ?? "")}`);
  }
  if (body.type === "role") {
    const name =
      rendered(() => body.choose(context).name) ?? written.closest(["role", "name"]).value;
    return withItem(`role ${textOf(name) ?? ""}`);
  }
  if (body.type === "set") return withItem(`set ${[...body.values.keys()].join(", ")}`);
  if (body.type !== "module") return withItem(body.type);

  const { module, parameters } = body;
  if (label) return withItem(module.name);
  const withSubject = (text = "", key?: string): string =>
    oneLine(`${module.name} ${module.showSubject?.(text, key) ?? text}`);
  for (const key of isSecret ? [] : module.subject) {
    const subject = rendered(() => parameters.renderOne(key, context));
    if (subject === undefined) continue;
    if (Array.isArray(subject)) return withSubject(joinWords(subject.map(String)));
    return withSubject(typeof subject === "number" ? String(subject) : textOf(subject), key);
  }
  const subject = written.closest([module.name, ...module.subject.slice(0, 1)]);
  return withSubject(textOf(subject.value));
}

export function cannotBeRendered(error: unknown): error is Problem | Unknowable {
  return error instanceof Problem || error instanceof Unknowable;
}

/** Returns undefined for a parameter that cannot be rendered here. */
export function tryRendering(parameters: Parameters, name: string, context: StepContext): unknown {
  try {
    return parameters.renderOne(name, context);
  } catch (error) {
    if (cannotBeRendered(error)) return undefined;
    throw error;
  }
}
