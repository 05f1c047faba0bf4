import { isAlias, isMap as isYamlMap, isScalar, isSeq } from "yaml";
import type { Alias, ParsedNode, Scalar, YAMLMap, YAMLSeq } from "yaml";
import { LIMITS } from "../limits.ts";
import { Problem, type Location, type ProblemCode } from "../problem.ts";
import { didYouMean } from "../suggest.ts";
import { Sourced, type Positions } from "../values/source.ts";
import { isMap, parseNumber, Verbatim, type Value } from "../values/value.ts";
import { QUOTE_THE_TEMPLATE, TYPOGRAPHIC_QUOTES } from "./yaml-errors.ts";

const STANDARD_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$/;
const UNSAFE_TAG = "!unsafe";
const TYPOGRAPHICALLY_QUOTED = /^[“‘„].*[”’“]$/;

/** A node once read. Aliases share their anchor's value, so `size` counts what they stand for. */
interface Read {
  value: Value;
  positions: Positions;
  size: number;
  depth: number;
}

interface Entry extends Read {
  keyPositions: Positions;
  isMerged: boolean;
}

/** Turns the library's nodes into Values and their positions, for the documents of one file. */
export class DocumentReader {
  private readonly text: string;
  private readonly locate: (offset: number) => Location;
  private readonly anchors = new Map<string, Read>();
  private valuesRead = 0;
  private charactersAliased = 0;

  constructor(text: string, locate: (offset: number) => Location) {
    this.text = text;
    this.locate = locate;
  }

  read(contents: ParsedNode | null): Sourced {
    this.anchors.clear();
    const { value, positions } = this.node(contents, 0, false);
    return new Sourced(value, { file: this.locate(0).file, positions });
  }

  private node(node: ParsedNode | null, fallbackOffset: number, inUnsafe: boolean): Read {
    if (node === null) return this.leaf(null, fallbackOffset);
    if (isAlias(node)) return this.alias(node);

    const { tag, anchor, range } = node;
    if (tag !== undefined && tag !== UNSAFE_TAG && !STANDARD_TAG.test(tag)) {
      const remedy = `Quote the value if it starts with "!". Only ${UNSAFE_TAG} has a meaning here.`;
      throw this.problem("Syntax", range[0], `unknown YAML tag ${tag}`, remedy);
    }
    const isUnsafe = inUnsafe || tag === UNSAFE_TAG;
    let read: Read;
    if (isSeq(node)) read = this.list(node, isUnsafe);
    else if (isYamlMap(node)) read = this.map(node, isUnsafe);
    else read = this.leaf(this.scalar(node, isUnsafe), range[0]);

    if (read.depth > LIMITS.nestingDepth) {
      const message = `values are nested more than ${LIMITS.nestingDepth} deep`;
      throw this.problem("LimitExceeded", range[0], message, "Flatten the structure.");
    }
    if (anchor !== undefined) this.anchors.set(anchor, read);
    return read;
  }

  private scalar(node: Scalar.Parsed, isUnsafe: boolean): Value {
    const text = node.source;
    const isTyped = node.tag ? /(int|float|bool|null)$/.test(node.tag) : node.type === "PLAIN";
    if (isTyped) {
      if (/^(|~|null|Null|NULL)$/.test(text)) return null;
      if (/^(true|True|TRUE)$/.test(text)) return true;
      if (/^(false|False|FALSE)$/.test(text)) return false;
      if (TYPOGRAPHICALLY_QUOTED.test(text)) {
        const { message, remedy } = TYPOGRAPHIC_QUOTES;
        throw this.problem("Syntax", node.range[0], message, remedy);
      }
      const number = parseNumber(text);
      if (number !== undefined) return number;
    }
    return isUnsafe ? new Verbatim(text) : text;
  }

  private leaf(value: Value, offset: number): Read {
    this.count(1, offset);
    return { value, positions: this.position(offset), size: 1, depth: 0 };
  }

  private alias({ source: name, range }: Alias.Parsed): Read {
    const anchored = this.anchors.get(name);
    if (!anchored) {
      const message = `no anchor &${name} is complete before this alias`;
      const remedy = `${didYouMean(name, this.anchors.keys())} Quote a value that starts with "*".`;
      throw this.problem("Syntax", range[0], message, remedy);
    }
    this.count(anchored.size, range[0]);
    this.charactersAliased += charactersIn(anchored.value);
    if (this.charactersAliased > LIMITS.taskBookFileBytes) {
      const message = "aliases expand to more than 64 MiB of text";
      throw this.problem("LimitExceeded", range[0], message, "Use a variable instead of an alias.");
    }
    return anchored;
  }

  private list(node: YAMLSeq.Parsed, isUnsafe: boolean): Read {
    const items = node.items.map((item) => this.node(item, node.range[0], isUnsafe));
    const value = items.map((item) => item.value);
    const positions = items.map((item) => item.positions);
    return this.collection(value, node.range[0], items, positions);
  }

  private map(node: YAMLMap.Parsed, isUnsafe: boolean): Read {
    const entries = new Map<string, Entry>();
    for (const pair of node.items) {
      const offset = (pair.key as ParsedNode | null)?.range[0] ?? node.range[0];
      const key = this.key(pair.key, node.range[0]);
      const read = this.node(pair.value, offset, isUnsafe);
      if (key === "<<" && isScalar(pair.key) && pair.key.type === "PLAIN") {
        this.merge(entries, read, offset);
        continue;
      }
      const earlier = entries.get(key);
      if (earlier && !earlier.isMerged) {
        const message = `the key "${key}" is given twice, first on line ${earlier.keyPositions[0]}`;
        const remedy = 'Remove one. If a new object or list item starts here, add "---" or "- ".';
        throw this.problem("Syntax", offset, message, remedy);
      }
      entries.set(key, { ...read, keyPositions: this.position(offset), isMerged: false });
    }

    const parts = [...entries.values()];
    const value = new Map([...entries].map(([key, entry]) => [key, entry.value]));
    const positions = parts.flatMap((entry) => [entry.keyPositions, entry.positions]);
    return this.collection(value, node.range[0], parts, positions);
  }

  private key(key: ParsedNode | null, mapOffset: number): string {
    if (isScalar(key)) return key.source;
    if (this.text.startsWith("{{", mapOffset) || this.text.startsWith("{{", key?.range[0])) {
      const { message, remedy } = QUOTE_THE_TEMPLATE;
      throw this.problem("Syntax", mapOffset, message, remedy);
    }
    throw this.problem("Syntax", key?.range[0] ?? mapOffset, "a key must be text", "Quote it.");
  }

  /** `<<`: the map's own keys win, then those of the earlier merged maps. */
  private merge(entries: Map<string, Entry>, merged: Read, offset: number): void {
    const whole = new Sourced(merged.value, { file: "", positions: merged.positions });
    for (const map of Array.isArray(merged.value) ? whole.items() : [whole]) {
      if (!isMap(map.value)) {
        const remedy = "Write `<<: *anchor`, where the anchor names a map.";
        throw this.problem("Syntax", offset, "only maps can be merged with <<", remedy);
      }
      for (const [key, { value, source, keyAt }] of map.entries()) {
        if (entries.has(key) || !source || !keyAt) continue;
        entries.set(key, {
          value,
          positions: source.positions,
          keyPositions: [keyAt.line, keyAt.column],
          ...measure(value),
          isMerged: true,
        });
      }
    }
  }

  private collection(value: Value, offset: number, parts: Read[], positions: Positions[]): Read {
    this.count(1, offset);
    const [line, column] = this.position(offset);
    return { value, positions: [line, column, ...positions], ...total(parts) };
  }

  private count(values: number, offset: number): void {
    this.valuesRead += values;
    if (this.valuesRead <= LIMITS.expandedValues) return;
    const message = "this file holds more than 1 million values, with its aliases expanded";
    throw this.problem("LimitExceeded", offset, message, "Split it, or repeat less.");
  }

  private position(offset: number): Positions {
    const { line, column } = this.locate(offset);
    return [line, column];
  }

  private problem(code: ProblemCode, offset: number, message: string, remedy: string): Problem {
    return new Problem({ code, at: this.locate(offset), message, remedy });
  }
}

type Measure = Pick<Read, "size" | "depth">;

function total(parts: Measure[]): Measure {
  return {
    size: parts.reduce((sum, part) => sum + part.size, 1),
    depth: parts.reduce((deepest, part) => Math.max(deepest, part.depth), 0) + 1,
  };
}

function measure(value: Value): Measure {
  if (!Array.isArray(value) && !isMap(value)) return { size: 1, depth: 0 };
  return total([...value.values()].map(measure));
}

function charactersIn(value: Value): number {
  if (typeof value === "string") return value.length;
  if (value instanceof Verbatim) return value.text.length;
  if (!Array.isArray(value) && !isMap(value)) return 0;
  return [...value.values()].reduce<number>((sum, part) => sum + charactersIn(part), 0);
}
