// JSON and YAML.
import { Numeral } from "../../../apis/values/value.ts";
import { compileQuery } from "../jmespath/query.ts";
import { readJson, unicodeEscape, writeJson } from "../python/json.ts";
import { readLiteral } from "../python/literal.ts";
import { prettyPrint } from "../python/pretty.ts";
import { toText } from "../python/print.ts";
import { replaceEach } from "../python/text.ts";
import { readYamlDocuments } from "../python/yaml-reader.ts";
import { writeYaml } from "../python/yaml.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asCount, asPair, asText } from "../runtime/expect.ts";
import { bare, type Instance, isTruthy, type Item, Markup } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { settleValue } from "../runtime/settle.ts";
import { DateTime } from "../time/values.ts";
import { indentationOf } from "./text.ts";

function spellTime(instance: Instance): string | undefined {
  return instance instanceof DateTime ? instance.isoFormat() : undefined;
}

/** A numeral is what the writer leaves unquoted. */
function timestampOf(instance: Instance): Numeral | undefined {
  return instance instanceof DateTime ? new Numeral(instance.print(), NaN) : undefined;
}

/** As in Ansible, what is not text is taken to have been read already. */
function fromYaml(pick: (documents: Item[]) => Item): Builtin {
  return [
    "data",
    (data) => {
      const text = bare(data);
      return typeof text === "string" ? pick(readYamlDocuments(text)) : data;
    },
  ];
}

function onlyDocument([first = null, second]: Item[]): Item {
  if (second === undefined) return first;
  throw fault("the text holds several YAML documents", "Read them with from_yaml_all.");
}

function toJson(
  item: Item,
  indent: Item = null,
  sortKeys: Item = false,
  ascii: Item = true,
  separators: Item = null,
): string {
  const [comma, colon] = asPair(separators ?? [indent === null ? ", " : ",", ": "]);
  return writeJson(settleValue(item, spellTime), {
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
      writeYaml(settleValue(item, timestampOf), {
        indent: asCount(indent ?? 0n),
        width: asCount(width ?? 0n),
        flow: flow === null ? null : isTruthy(flow),
        sortsKeys: isTruthy(sortKeys),
        marksStart: isTruthy(start),
        marksEnd: isTruthy(end),
      }),
  ];
}

/** What Ansible makes of a value that a variable's template prints. */
function reread(item: Item, takesWords: Item = false): Item {
  const value = bare(item);
  if (typeof value === "string") {
    const isWord = isTruthy(takesWords) && /^(?:yes|no|true|false)$/i.test(value);
    return isWord ? /^[yt]/i.test(value) : (readLiteral(value) ?? item);
  }
  const isPrinted = value === null || typeof value === "bigint" || typeof value === "number";
  return isPrinted ? toText(item) : item;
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
    (item, indent) => new Markup(replaceEach(toJson(item, indent, true), /[<>&']/g, unicodeEscape)),
  ],
  from_json: ["s", (text) => readJson(asText(text))],
  to_yaml: toYaml(2n, null),
  to_nice_yaml: toYaml(4n, false),
  from_yaml: fromYaml(onlyDocument),
  from_yaml_all: fromYaml((documents) => documents),
  json_query: ["data, expr", (data, query) => compileQuery(asText(query))(data)],
  reread: ["value, words?", reread],
  pprint: ["value", prettyPrint],
};
