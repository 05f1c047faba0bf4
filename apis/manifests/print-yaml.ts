import { Document, Pair, Scalar, YAMLMap, YAMLSeq, type ScalarTag } from "yaml";
import {
  isMap,
  spellNumber,
  textOf,
  Verbatim,
  type Value,
  type ValueMap,
} from "../values/value.ts";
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

/** Comments are without their `#`. */
export interface Remark {
  /** Whether a blank line comes first. */
  isApart?: boolean;
  /** The lines above an entry. An empty one is blank. */
  before?: string;
  /** At the end of its first line. */
  beside?: string;
}

/** The comments of a list's item or a map's entry. -1 asks for those after the last. */
export type Remarks = (container: ValueMap | Value[], slot: string | number) => Remark | undefined;

type YamlNode = Scalar | YAMLSeq | YAMLMap;

/**
 * YAML that reads back as the same value, in tend and in YAML 1.1 readers. With `remarks` it is
 * laid out for people to edit.
 */
export function printYaml(value: Value, remarks?: Remarks): string {
  const document = new Document(null, { compat: "yaml-1.1", customTags: [NUMBER_AS_TYPED] });
  document.contents = nodeOf(value);
  if (remarks) layOut(document.contents, value, remarks);
  return document.toString({
    lineWidth: 0,
    doubleQuotedAsJSON: true,
    flowCollectionPadding: false,
  });
}

const SHORT_LIST = /^[\w.%, -]{1,48}$/;

function layOut(node: YamlNode, value: Value, remarks: Remarks): void {
  if (node instanceof Scalar || (!Array.isArray(value) && !isMap(value))) return;
  let isPlain = true;
  for (const [index, [slot, part]] of [...value.entries()].entries()) {
    const item = node.items[index] as YamlNode | Pair<Scalar, YamlNode>;
    const [first, last] = item instanceof Pair ? [item.key, item.value as YamlNode] : [item, item];
    layOut(last, part, remarks);
    const { isApart, before, beside } = printable(remarks(value, slot)) ?? {};
    const fitsBeside = last instanceof Scalar && !textOf(part)?.includes("\n");
    if (fitsBeside) last.comment = beside;
    first.commentBefore = [before, fitsBeside ? undefined : beside].filter(Boolean).join("\n");
    first.spaceBefore = isApart && index > 0;
    isPlain &&= !before && !beside && textOf(part) !== undefined;
  }
  const end = printable(remarks(value, -1));
  if (end?.before) node.comment = (end.isApart ? "\n" : "") + end.before.trimEnd();
  const isShort = Array.isArray(value) && SHORT_LIST.test(value.map(textOf).join(", "));
  node.flow = !end && isPlain && (isShort || node.items.length === 0);
}

function nodeOf(value: Value): YamlNode {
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

/** YAML has no escapes in a comment, and these would end it or be refused. */
function printable(remark: Remark | undefined): Remark | undefined {
  const clean = (text?: string): string | undefined =>
    text?.replace(/(?![\t\n])[\p{Cc}\p{Zl}\p{Zp}]/gu, " ");
  return remark && { ...remark, before: clean(remark.before), beside: clean(remark.beside) };
}
