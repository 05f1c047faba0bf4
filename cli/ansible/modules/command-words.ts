// Spells arguments as parts of a command line, in which each value stays one word.
import { textOf, type Value } from "../../../apis/values/value.ts";
import { joinWords } from "../../../engine/module/words.ts";
import { expressionOf, isTemplate } from "../templates/index.ts";
import { expressionOr, mayBeOmitted, type Flag } from "./choices.ts";

export const AS_COMMAND = "it becomes a command, which tend neither repairs nor reverts";

/** These words and then the value, or nothing if that is left out. */
export function option(words: string, value: Value | undefined): string[] {
  if (value === undefined || value === "") return [];
  const text = isTemplate(value)
    ? wordOf(value)
    : joinWords([textOf(value) ?? (value ? "True" : "False")]);
  const whole = `${words} ${text}`.trim();
  if (!mayBeOmitted(value)) return [whole];
  const given = expressionOr(value, "");
  return [`{% if ${given} %}${`${words} {{ ${given} }}`.trim()}{% endif %}`];
}

function wordOf(template: string): string {
  return /^\{\{(?:(?!\}\}).)*\}\}$/s.test(template) ? template : `{{ ${expressionOf(template)} }}`;
}

/** This word, if the flag is on. */
export function switched(word: string, flag: Flag): string[] {
  if (typeof flag === "string") return [`{% if ${expressionOf(flag)} %}${word}{% endif %}`];
  return flag ? [word] : [];
}

/** A word for each name. A template may yield a name or a list. */
export function wordsOf(names: Value): string {
  const spelled = (name: Value): string[] =>
    isTemplate(name)
      ? [`{{ [${expressionOf(name)}] | flatten | map('quote') | join(' ') | raw }}`]
      : option("", name);
  return [names].flat().flatMap(spelled).join(" ");
}
