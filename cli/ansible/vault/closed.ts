// A file of variables that cannot be opened does not even say which it holds.
import { RESERVED_NAMES } from "../../../apis/kinds/step.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import type { Site } from "../importing.ts";
import { mapAt, placed } from "../inventory/entries.ts";
import type { Knowledge } from "../knowledge.ts";
import { failingTemplate } from "../templates/index.ts";

export const NO_PASSWORD = "is encrypted, and the import was given no vault password";

const SECRET_SOUNDING = /vault|pass|secret|token|key$/i;
const GIVEN_BY_STEPS = ["item", "result", "failure", "loop", "ansible_loop", "hostvars", "vars"];

/**
 * It is taken to hold each variable that is read and defined nowhere else. One that templates can do
 * without counts only if it sounds like a secret, or no role with optional settings could run.
 */
export function closedVariables(missing: Knowledge["missing"], { importing, at }: Site): Sourced {
  const message = `this file ${NO_PASSWORD}: a step that needs a variable which no other file defines fails, and a default that it would override stays`;
  importing.report.note("gap", at, message);
  const entries = missing
    .filter(([name]) => !RESERVED_NAMES.includes(name) && !GIVEN_BY_STEPS.includes(name))
    .filter(([name, isOptional]) => !isOptional || SECRET_SOUNDING.test(name))
    .map(([name]): [string, Sourced] => {
      const reason = `${name} may be in ${at?.file}, which ${NO_PASSWORD}`;
      return [name, placed(failingTemplate(reason), at)];
    });
  return mapAt(entries, at);
}
