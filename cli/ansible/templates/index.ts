// Translates Ansible's Jinja into tend's. Each function tells Knowledge what the text mentions.
import type { Sourced } from "../../../apis/values/source.ts";
import { isMap, textOf, type Value, type ValueMap } from "../../../apis/values/value.ts";
import type { Site } from "../importing.ts";
import { remarkAt, setRemark, withRemarksOf } from "../remarks.ts";

export function isTemplate(value: Value | undefined): value is string & { isTemplate?: true } {
  return typeof value === "string" && /\{[{%#]/.test(value);
}

/** A parameter of any shape, with its comments. */
export function translate(written: Sourced, site: Site): Value {
  const { value } = written;
  if (Array.isArray(value)) {
    return withRemarksOf(
      value,
      written.items().map((item) => translate(item, site)),
    );
  }
  if (isMap(value)) {
    const entries = written.entries().map(([key, part]) => [key, translate(part, site)] as const);
    return withRemarksOf(value, new Map(entries));
  }
  if (isTemplate(value)) site.importing.knowledge.mention(value);
  return value;
}

/** A map of variables, with its comments and under tend's names. It defines them in Knowledge. */
export function translateVariables(written: Sourced, site: Site): ValueMap {
  const variables: ValueMap = new Map();
  if (!isMap(written.value)) return variables;
  for (const [name, part] of written.entries()) {
    site.importing.knowledge.define(name, part.value);
    variables.set(variableName(name), translate(part, site));
    setRemark(variables, variableName(name), remarkAt(written.value, name));
  }
  return withRemarksOf(written.value, variables);
}

/** One clause of `when`, `until`, `changed_when`, `failed_when` or `that`. */
export function translateCondition(written: Sourced, site: Site): string | boolean {
  if (typeof written.value === "boolean") return written.value;
  const text = textOf(written.value) ?? "";
  site.importing.knowledge.mention(text);
  return text;
}

/** A template file. `site.at` is its first line, and each line stays where it is. */
export function translateFile(text: string, site: Site): string {
  site.importing.knowledge.mention(text);
  return text;
}

/** What a variable of Ansible's is called in tend, which keeps some names for itself. */
export function variableName(name: string): string {
  return name;
}

/** An expression that yields a translated value. A filter or a comparison may follow it. */
export function expressionOf(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(expressionOf).join(", ")}]`;
  if (isMap(value)) {
    const entries = [...value].map(([key, part]) => `'${key}': ${expressionOf(part)}`);
    return `{${entries.join(", ")}}`;
  }
  if (value === null) return "none";
  if (typeof value !== "string") return textOf(value) ?? (value ? "true" : "false");
  const parts = value.split(/\{\{\s*(.*?)\s*\}\}/s).flatMap((part, index) => {
    if (index % 2 === 0) return part === "" ? [] : [`'${part}'`];
    return [/^[\w.]+$/.test(part) ? part : `(${part})`];
  });
  return parts.length > 1 ? `(${parts.join(" ~ ")})` : (parts[0] ?? "''");
}

/** A file mode, which Ansible takes as a number if it is one, and tend never does. */
export function translateMode(written: Sourced, site: Site): Value {
  const { value } = written;
  return typeof value === "bigint" ? value.toString(8).padStart(4, "0") : translate(written, site);
}

/** A template that fails with this reason when it is rendered, whatever `default` says. */
export function failingTemplate(reason: string): string {
  return `{{ undef() | mandatory('${reason.replace(/['\\]/g, '"')}') }}`;
}

/** Called last in each pass, to add the variables and objects that translations count on. */
export function finishTemplates(site: Site): void {
  void site;
}
