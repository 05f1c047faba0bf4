// Reads YAML as PyYAML does. The `yaml` package finds the structure; unquoted scalars get the
// meaning that they have in YAML 1.1, which is not the one that they have in a manifest.
import type { ParsedNode, Scalar, YAMLMap } from "yaml";
import { yaml } from "../libraries.cjs";
import { checkedInteger, readDigits, spend } from "../runtime/budget.ts";
import { asDict, asKey } from "../runtime/expect.ts";
import type { Dict, Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { readTimestamp } from "../time/strptime.ts";
import { SPELLINGS } from "./yaml-scalars.ts";

const STEPS_A_TEXT = 200;
const STEPS_A_CHARACTER = 4;
const TAG_PREFIX = "tag:yaml.org,2002:";

function signed<T extends bigint | number>(text: string, read: (digits: string) => T): T {
  const magnitude = read(text.replace(/^[-+]|_/g, ""));
  return text.startsWith("-") ? (-magnitude as T) : magnitude;
}

function readInteger(digits: string): bigint {
  if (/^0[bx]$/.test(digits)) throw refusal(`${digits} is not a number`);
  if (digits.startsWith("0")) return readDigits(digits.replace(/^0(?=\d)/, "0o"));
  return digits.split(":").reduce((sum, part) => checkedInteger(sum * 60n) + readDigits(part), 0n);
}

function readFloat(digits: string): number {
  if (/inf/i.test(digits)) return Infinity;
  const parts = digits.split(":").reverse();
  return parts.reduce((sum, part, place) => sum + Number(part) * 60 ** place, 0);
}

function isTrue(text: string): boolean {
  return /^(?:yes|true|on)$/i.test(text);
}

const READERS: Record<keyof typeof SPELLINGS, (text: string) => Item> = {
  null: () => null,
  bool: isTrue,
  int: (text) => signed(text, readInteger),
  float: (text) => signed(text, readFloat),
  timestamp: readTimestamp,
  reserved(text) {
    throw refusal(`${text} needs quotes`);
  },
};

function refusal(reason: string): Error {
  return fault(`the text is not YAML: ${reason}`, "Check what produced it.");
}

/** What an unquoted value means. A time stays text, which prints alike. */
export function readPlainScalar(text: string): null | boolean | bigint | number | string {
  if (SPELLINGS.null.test(text)) return null;
  if (SPELLINGS.bool.test(text)) return isTrue(text);
  if (SPELLINGS.int.test(text)) return signed(text, readInteger);
  return SPELLINGS.float.test(text) ? signed(text, readFloat) : text;
}

function scalarOf({ source, type, tag }: Scalar.Parsed): Item {
  const wanted = tag === "!" ? undefined : tag?.replace(TAG_PREFIX, "");
  if (wanted === "str" || (tag === undefined && type !== "PLAIN")) return source;
  const kinds = Object.keys(SPELLINGS) as (keyof typeof SPELLINGS)[];
  const kind = kinds.find((name) => SPELLINGS[name].test(source));
  if (wanted === "float" && kind === "int") return READERS.float(source);
  if (wanted !== undefined && wanted !== kind) throw refusal(`cannot read ${source} as ${wanted}`);
  return kind ? READERS[kind](source) : source;
}

function convert(node: ParsedNode | null, anchors: Map<string, Item>): Item {
  const { isAlias, isScalar, isSeq } = yaml();
  if (node === null) return null;
  if (isAlias(node)) {
    const anchored = anchors.get(node.source);
    if (anchored === undefined) throw refusal(`*${node.source} names no complete value`);
    return anchored;
  }

  let item: Item;
  if (isScalar(node)) item = scalarOf(node);
  else if (node.tag && !/:(?:map|seq)$/.test(node.tag)) throw refusal(`unknown tag ${node.tag}`);
  else if (isSeq(node)) item = node.items.map((part) => convert(part, anchors));
  else item = convertMap(node, anchors);
  if (node.anchor) anchors.set(node.anchor, item);
  return item;
}

/** Merged entries come first, and of several merged maps the first wins. */
function convertMap({ items }: YAMLMap.Parsed, anchors: Map<string, Item>): Dict {
  const merged: [string, Item][][] = [];
  const own: [string, Item][] = [];
  for (const { key, value } of items) {
    if (yaml().isScalar(key) && key.type === "PLAIN" && key.source === "<<") {
      for (const map of [convert(value, anchors)].flat().reverse()) merged.push([...asDict(map)]);
    } else {
      own.push([asKey(convert(key, anchors) ?? "null"), convert(value, anchors)]);
    }
  }
  return new Map([...merged.flat(), ...own]);
}

export function readYamlDocuments(text: string): Item[] {
  spend(STEPS_A_TEXT + text.length * STEPS_A_CHARACTER);
  const options = { schema: "failsafe", uniqueKeys: false, prettyErrors: false } as const;
  return yaml()
    .parseAllDocuments(text, options)
    .map(({ errors: [error], contents }) => {
      if (error) throw refusal(`${error.message}, at character ${error.pos[0] + 1}`);
      return convert(contents, new Map());
    });
}
