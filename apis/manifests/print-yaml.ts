import { Document, Pair, Scalar, YAMLMap, YAMLSeq, type ScalarTag } from "yaml";
import { isMap, spellNumber, Verbatim, type Value } from "../values/value.ts";
import { ODD_SPACES } from "./yaml-errors.ts";

class TypedNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

const NUMBER_AS_TYPED: ScalarTag = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  identify: (value) => value instanceof TypedNumber,
  resolve: (text) => text,
  stringify: ({ value }) => (value as TypedNumber).text,
};

/** YAML that reads back as the same value, in tend and in YAML 1.1 readers. */
export function printYaml(value: Value): string {
  const document = new Document(null, { compat: "yaml-1.1", customTags: [NUMBER_AS_TYPED] });
  document.contents = nodeOf(value);
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}

function nodeOf(value: Value): Scalar | YAMLSeq | YAMLMap {
  if (Array.isArray(value)) return Object.assign(new YAMLSeq(), { items: value.map(nodeOf) });
  if (isMap(value)) {
    const items = [...value].map(([key, part]) => new Pair(textNode(key), nodeOf(part)));
    return Object.assign(new YAMLMap(), { items });
  }
  if (value instanceof Verbatim) {
    return Object.assign(new Scalar(value.text), { tag: "!unsafe", type: Scalar.QUOTE_DOUBLE });
  }
  if (typeof value === "string") return textNode(value);
  if (value === null || typeof value === "boolean") return new Scalar(value);
  return new Scalar(new TypedNumber(spellNumber(value)));
}

/** What the manifest reader would take for a merge key, or refuse as a slip. */
const MISREAD = new RegExp(`^(?:<<$|[“”‘’„]|/[/*] |[–—−] )|[\\u00a0\\uFEFF${ODD_SPACES}]`);

/** The library loses the spaces of some blocks that start or end with blank lines. */
const BLANK_AT_AN_END = /^\s|\n[ \t]+\n*$/;

function textNode(text: string): Scalar {
  const scalar = new Scalar(text);
  if (MISREAD.test(text) || BLANK_AT_AN_END.test(text)) scalar.type = Scalar.QUOTE_DOUBLE;
  return scalar;
}
