// JSON and YAML.
import type { Value } from "../../../apis/values/value.ts";
import { OMIT } from "../contract.ts";
import { readJson, unicodeEscape, writeJson } from "../python/json.ts";
import { writeYaml } from "../python/yaml.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asCount, asPair, asText, mismatch } from "../runtime/expect.ts";
import { isTruthy, type Item } from "../runtime/item.ts";
import { settle } from "../runtime/settle.ts";
import { indentationOf } from "./text.ts";

function valueOf(item: Item): Value {
  const value = settle(item);
  if (value === OMIT) throw mismatch("a value", item);
  return value;
}

function toJson(
  item: Item,
  indent: Item = null,
  sortKeys: Item = false,
  ascii: Item = true,
  separators: Item = null,
): string {
  const [comma, colon] = asPair(separators ?? [indent === null ? ", " : ",", ": "]);
  return writeJson(valueOf(item), {
    indent: indent === null ? undefined : indentationOf(indent),
    separators: [asText(comma), asText(colon)],
    sortsKeys: isTruthy(sortKeys),
    isAscii: isTruthy(ascii),
  });
}

function toYaml(usualIndent: bigint, usualFlow: Item): Builtin {
  return [
    "a, indent?, width?, default_flow_style?, sort_keys?, explicit_start?, explicit_end?",
    (
      item,
      indent = usualIndent,
      width = null,
      flow = usualFlow,
      sortKeys = true,
      start = false,
      end = false,
    ) =>
      writeYaml(valueOf(item), {
        indent: asCount(indent ?? 0n),
        width: asCount(width ?? 0n),
        flow: flow === null ? null : isTruthy(flow),
        sortsKeys: isTruthy(sortKeys),
        marksStart: isTruthy(start),
        marksEnd: isTruthy(end),
      }),
  ];
}

export const FORMAT_FILTERS: Builtins = {
  to_json: ["a, indent?, sort_keys?, ensure_ascii?, separators?", toJson],
  to_nice_json: [
    "a, indent?, sort_keys?, ensure_ascii?",
    (item, indent = 4n, sortKeys = true, ascii = true) =>
      toJson(item, indent, sortKeys, ascii, [",", ": "]),
  ],
  tojson: [
    "value, indent?",
    (item, indent) => toJson(item, indent, true).replace(/[<>&']/g, unicodeEscape),
  ],
  from_json: ["s", (text) => readJson(asText(text))],
  to_yaml: toYaml(2n, null),
  to_nice_yaml: toYaml(4n, false),
};
