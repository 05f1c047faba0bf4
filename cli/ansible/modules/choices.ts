// Works out a parameter from an argument, now if that is literal, and else in a template.
import { quoted, textOf, type Value } from "../../../apis/values/value.ts";
import { expressionOf, isTemplate } from "../templates/index.ts";
import type { Arguments } from "./arguments.ts";

/** A boolean, or a template that yields one. */
export type Flag = boolean | string;

export function mayBeOmitted(value: Value | undefined): boolean {
  return isTemplate(value) && /\bomit\b/.test(value);
}

/** An expression for the value, which yields the fallback where that is left out. */
export function expressionOr(value: Value, fallback: Value): string {
  const expression = expressionOf(value);
  if (!mayBeOmitted(value)) return expression;
  const other = expressionOf(fallback);
  const isCompared = /[=!]=\s*omit\b/.test(expression);
  return isCompared
    ? `(${other} if ${expression} == omit else ${expression})`
    : expression.replace(/\bomit\b/g, () => other);
}

/** For an argument whose default is not that of tend's parameter. */
export function orElse(value: Value | undefined, fallback: Value): Value {
  if (value === undefined) return fallback;
  return mayBeOmitted(value) ? `{{ ${expressionOr(value, fallback)} }}` : value;
}

export function flagOr(args: Arguments, name: string, fallback: boolean): Flag {
  const flag = args.flag(name) ?? fallback;
  return typeof flag === "string" ? `{{ ${expressionOr(flag, fallback)} | bool }}` : flag;
}

/** For a parameter that takes any value, and so would not read `yes` as a boolean. */
export function strictFlag(args: Arguments, name: string): Flag | undefined {
  const flag = args.flag(name);
  if (typeof flag !== "string") return flag;
  const given = expressionOf(flag);
  return `{{ ${mayBeOmitted(flag) ? `omit if ${given} == omit else ` : ""}${given} | bool }}`;
}

export function not(flag: Flag): Flag {
  return typeof flag === "string" ? `{{ not ${expressionOf(flag)} }}` : !flag;
}

export function either(...flags: Flag[]): Flag {
  return flags.includes(true) || joined(flags, "or") || false;
}

export function both(...flags: Flag[]): Flag {
  return !flags.includes(false) && (joined(flags, "and") ?? true);
}

function joined(flags: Flag[], operator: string): string | undefined {
  const open = flags.filter((flag) => typeof flag === "string");
  return open.length > 1
    ? `{{ ${open.map((it) => expressionOf(it)).join(` ${operator} `)} }}`
    : open[0];
}

export function isOneOf(value: Value | undefined, ...choices: string[]): Flag {
  if (!isTemplate(value)) return choices.includes(textOf(value) ?? "");
  const [only = "", second] = choices;
  return `{{ ${expressionOf(value)} ${second ? `in ${expressionOf(choices)}` : `== '${only}'`} }}`;
}

/** This word while the flag is on, and else nothing. */
export function ifOn(flag: Flag, word: string): string | undefined {
  if (typeof flag === "string") return `{{ '${word}' if ${expressionOf(flag)} else omit }}`;
  return flag ? word : undefined;
}

/** Leaves out a flag that has the default of tend's parameter. */
export function unless(fallback: boolean, flag: Flag | undefined): Flag | undefined {
  return flag === fallback ? undefined : flag;
}

/** Takes an argument that has only these values. A null in the table leaves the parameter out. */
export function chosen(
  args: Arguments,
  name: string,
  table: Record<string, Value>,
): Value | undefined {
  const value = args.take(name);
  if (value === undefined) return undefined;
  if (isTemplate(value)) {
    const found = `${expressionOf(new Map(Object.entries(table)))}[${expressionOf(value)} | string]`;
    return `{{ ${mayBeOmitted(value) ? `omit if ${expressionOf(value)} == omit else ` : ""}${found} }}`;
  }
  const key = typeof value === "boolean" ? (value ? "True" : "False") : (textOf(value) ?? "");
  if (!Object.hasOwn(table, key)) throw args.gap(name, `has no counterpart as ${quoted(key)}`);
  return table[key] ?? undefined;
}

/** `state`, unless it is the default. */
export function stateOf(args: Arguments): Value | undefined {
  const state = args.take("state");
  return state === "present" ? undefined : state;
}

export function updatePasswordOf(args: Arguments): Value | undefined {
  const value = args.take("update_password");
  if (!isTemplate(value))
    return chosen(args, "update_password", { always: null, on_create: "onCreate" });
  return `{{ ${expressionOr(value, "always")} | replace('on_create', 'onCreate') }}`;
}

/** For flags that have no counterpart, and mean nothing while they are off. */
export function requireOff(args: Arguments, ...names: string[]): void {
  const name = names.find((it) => args.flag(it));
  if (name !== undefined) throw args.gap(name, "has no counterpart");
}

export function seconds(value: Value | undefined): Value | undefined {
  if (mayBeOmitted(value) && value !== undefined) {
    return `{{ omit if ${expressionOf(value)} == omit else ${expressionOf(value)} ~ 's' }}`;
  }
  return value === undefined ? undefined : `${textOf(value)}s`;
}

/** Ansible reads text with commas as a list. */
export function listed(value: Value | undefined): Value | undefined {
  if (typeof value !== "string" || isTemplate(value) || !value.includes(",")) return value;
  return value.split(",").flatMap((item) => item.trim() || []);
}
