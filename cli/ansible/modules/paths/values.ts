// Arguments that may be templates, and what the project shows that they may come to.
import { textOf, type Value } from "../../../../apis/values/value.ts";
import { wordsIn } from "../../knowledge.ts";
import { expressionOf, isTemplate } from "../../templates/index.ts";
import { mayBeOmitted } from "../choices.ts";
import type { Task } from "../converter.ts";

export type Flag = boolean | string | undefined;

/** An expression for a value, which is `fallback` where that is omitted. */
export function expressionOr(value: Value, fallback: string): string {
  const own = expressionOf(value);
  return mayBeOmitted(value) ? `(${fallback} if ${own} == omit else ${own})` : own;
}

/** One of two values, by a flag that is `fallback` if it is not given. Undefined is left out. */
export function choose(
  flag: Flag,
  fallback: boolean,
  [ifTrue, ifFalse]: [Value | undefined, Value | undefined],
): Value | undefined {
  if (typeof flag !== "string") return (flag ?? fallback) ? ifTrue : ifFalse;
  const test = `${expressionOr(flag, String(fallback))} | bool`;
  if (ifTrue === undefined && ifFalse === true) return `{{ not ${test} }}`;
  const [yes, no] = [ifTrue, ifFalse].map((it) => (it === undefined ? "omit" : expressionOf(it)));
  return `{{ ${yes} if ${test} else ${no} }}`;
}

/** A flag whose default is false, left out where it is that. */
export function onlyIfOn(flag: Flag): Flag {
  return flag === false ? undefined : flag;
}

/** Works on a literal now, and has a template do the same when it is rendered. */
export function mapped(
  value: Value | undefined,
  now: (text: string) => Value | undefined,
  later: (expression: string) => string,
): Value | undefined {
  if (value === undefined) return undefined;
  if (!isTemplate(value)) return now(textOf(value) ?? "");
  const own = expressionOf(value);
  return `{{ ${mayBeOmitted(value) ? `omit if ${own} == omit else ` : ""}${later(own)} }}`;
}

export function seconds(value: Value | undefined): Value | undefined {
  if (isTemplate(value) && !mayBeOmitted(value)) return `${value}s`;
  return mapped(
    value,
    (text) => `${text}s`,
    (it) => `${it} ~ 's'`,
  );
}

/** Ansible takes text with commas for a list. */
export function listed(value: Value | undefined): Value | undefined {
  if (Array.isArray(value)) return value;
  return mapped(
    value,
    (text) => (text.includes(",") ? text.split(",") : text),
    (it) => `${it}.split(',') if ${it} is string else ${it}`,
  );
}

/** An argument itself, or else the values of the variables, and the texts, that it is made of. */
export function sightingsOf(task: Task, name: string): Value[] {
  return sightingsIn(task, task.args.raw(name)?.value ?? []);
}

export function sightingsIn({ site }: Task, given: Value): Value[] {
  const { knowledge } = site.importing;
  const found = new Set<Value>([given].flat());
  for (const value of found) {
    if (!isTemplate(value)) continue;
    for (const [code] of value.matchAll(/\{[{%].*?[%}]\}/gs)) {
      for (const [, , text] of code.matchAll(/(['"])(.*?)\1/g)) found.add(text ?? "");
      for (const [chain] of code.replace(/\|\s*\w+/g, "").matchAll(/[\w.]+(?:\[['"]\w+['"]\])*/g)) {
        const [first = "", ...fields] = wordsIn(chain);
        const last = fields.at(-1);
        const values =
          last === undefined
            ? [...knowledge.valuesOf(first), ...knowledge.loopsOf(first).flat()]
            : knowledge.entriesNamed(last);
        for (const it of values) found.add(it);
      }
    }
  }
  return [...found];
}

export function mayBe(task: Task, name: string, wanted: RegExp): boolean {
  return sightingsOf(task, name).some((it) => typeof it === "string" && wanted.test(it));
}

/** Reports the fields of a result that templates may read, and that the step does not have. */
export function lacksFields(task: Task, ...fields: string[]): void {
  const read = fields.filter((it) => task.isRead(it));
  if (read.length > 0) task.differs(`its result has no "${read.join('" or "')}"`);
}
