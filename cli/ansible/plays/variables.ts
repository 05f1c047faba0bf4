// A play's `vars`, `vars_files` and `vars_prompt`.
import { Sourced } from "../../../apis/values/source.ts";
import { textOf, type Value, type ValueMap } from "../../../apis/values/value.ts";
import { shipVariables } from "../files/variable-files.ts";
import { step, type Step } from "../modules/converter.ts";
import { noteDifference, siteOf, type Place } from "../place.ts";
import { remarkAt, setRemark } from "../remarks.ts";
import { Gap } from "../report.ts";
import { addFields } from "../tasks/layout.ts";
import { stepFor } from "../tasks/step-for.ts";
import { expressionOf, translate, variableName } from "../templates/index.ts";

/** Each is a step, since its name may be a template. */
export function variableFileSteps(list: Sourced | undefined, place: Place): Step[] {
  if (!list || list.value === null) return [];
  const entries = Array.isArray(list.value) ? list.items() : [list];
  const steps = entries.map((entry) =>
    stepFor(entry, place, (converted) => {
      const loadVars = { path: firstFound(entry, place), locals: true };
      addFields(converted, step({ loadVars, tags: "always" }));
    }),
  );
  for (const index of steps.keys()) {
    if (Array.isArray(list.value)) setRemark(steps, index, remarkAt(list.value, index));
  }
  return steps;
}

/** Of a list, Ansible reads the first file that exists. */
function firstFound(entry: Sourced, place: Place): Value {
  if (!Array.isArray(entry.value)) return shipVariables(entry, place).path;
  const paths = entry.items().flatMap((it) => {
    try {
      return [shipVariables(it, place).path];
    } catch (error) {
      if (error instanceof Gap) return [];
      throw error;
    }
  });
  return `{{ lookup('first_found', ${expressionOf(paths)}) }}`;
}

/** Nobody is asked. Returns the answers that are given by default. */
export function promptDefaults(prompts: Sourced | undefined, place: Place): ValueMap {
  const defaults: ValueMap = new Map();
  for (const prompt of prompts?.items() ?? []) {
    const name = textOf(prompt.get("name")?.value) ?? "";
    const fallback = prompt.get("default");
    place.project.importing.knowledge.define(name, fallback?.value ?? "");
    if (fallback) {
      const text = new Sourced(textOf(fallback.value) ?? fallback.value, fallback.source);
      defaults.set(variableName(name), translate(text, siteOf(place, fallback.at)));
    }
    const hashed = prompt.get("encrypt") ? ", already hashed" : "";
    noteDifference(place, prompt.at, `nobody is asked for ${name}: give it with --var${hashed}`);
  }
  return defaults;
}
