// Translates Ansible's Jinja into tend's. Each function tells Knowledge what the text mentions.
import type { Site } from "../importing.ts";
import { writeAdditions } from "./additions.ts";
import { variablesOfOtherHosts } from "./other-hosts.ts";
import { translateTemplate } from "./translation.ts";

export { failingTemplate } from "./code.ts";
export { translateCommand } from "./command-lines.ts";
export { translateCondition } from "./conditions.ts";
export { expressionOf } from "./expressions.ts";
export { registerOfFact } from "./facts.ts";
export { samplesOf } from "./guesses.ts";
export { ANY_TEXT } from "./samples.ts";
export { translateMode } from "./modes.ts";
export { variableName } from "./reserved.ts";
export { isTemplate, translateValue as translate, translateVariables } from "./values.ts";

/** A template file. `site.at` is its first line, and each line stays where it is. */
export function translateFile(text: string, site: Site): string {
  return translateTemplate(text, {
    site: { ...site, before: undefined },
    at: site.at,
    form: "file",
  });
}

/** Called last in each pass, to add the variables and objects that translations count on. */
export function finishTemplates(site: Site): void {
  writeAdditions(site, variablesOfOtherHosts(site));
}
