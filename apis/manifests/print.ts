import { API_VERSION, type TendObject } from "../object.ts";
import { isJsonNumber } from "../values/codec.ts";
import { mapFromPlain } from "../values/plain.ts";
import { hasTemplateSyntax, isMap, spellNumber, Verbatim, type Value } from "../values/value.ts";
import type { ValueMap } from "../values/value.ts";

/** An object as a manifest, which can be applied again. */
export function asDocument({ kind, metadata, spec, files, status }: TendObject): ValueMap {
  const { name, namespace, displayName, labels, annotations } = metadata;
  const { uuid, generation, resourceVersion, createdAt, repository, commit } = metadata;
  return mapFromPlain({
    apiVersion: API_VERSION,
    kind,
    metadata: {
      ...{ name, namespace, displayName, labels, annotations },
      ...{ uuid, generation, resourceVersion, createdAt, repository, commit },
    },
    spec,
    files: files && Object.keys(files).length > 0 ? files : undefined,
    status,
  });
}

/** Indented JSON. A number that JSON cannot spell, such as `0644`, is printed as that text. */
export function printJson(value: Value, indent = ""): string {
  if (value === null || typeof value === "boolean") return String(value);
  if (typeof value === "string") return JSON.stringify(value);
  if (value instanceof Verbatim) return JSON.stringify(templateFor(value.text));

  const inner = `${indent}  `;
  const enclose = (open: string, parts: string[], close: string): string =>
    parts.length === 0
      ? open + close
      : `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${indent}${close}`;

  if (Array.isArray(value)) {
    const items = value.map((item) => printJson(item, inner));
    return enclose("[", items, "]");
  }
  if (isMap(value)) {
    const entries = [...value].map(([key, part]) => `${printJson(key)}: ${printJson(part, inner)}`);
    return enclose("{", entries, "}");
  }
  const text = spellNumber(value);
  return isJsonNumber(text) ? text : JSON.stringify(text);
}

export function printJsonLine(value: Value): string {
  return printJson(value).replace(/\n */g, "");
}

/** JSON has no `!unsafe`, and what is printed may be applied again. */
function templateFor(text: string): string {
  if (!hasTemplateSyntax(text)) return text;
  if (!/endraw|\r/.test(text)) return `{% raw %}${text}{% endraw %}`;
  return `{% set text = ${JSON.stringify(text)} %}{{ text }}`;
}
