import { isAlias, isMap as isYamlMap, isScalar, isSeq } from "yaml";
import type { Alias, ParsedNode, Scalar, YAMLMap, YAMLSeq } from "yaml";
import { LIMITS, MAX_PROBLEMS_REPORTED } from "../limits.ts";
import { Problem, type ProblemData } from "../problem.ts";
import { nearest } from "../suggest.ts";
import { Sourced, type Positions } from "../values/source.ts";
import { isMap, Numeral, quoted, textOf, Verbatim, type Value } from "../values/value.ts";
import { QUOTE_THE_TEMPLATE, type Cause } from "./yaml-errors.ts";
import { tooDeep, tooManyValues, type Locate } from "./yaml-limits.ts";
import { plainValue, slipInKey, slipInValue } from "./yaml-scalar.ts";

const STANDARD_PREFIX = "tag:yaml.org,2002:";
const UNSAFE_TAG = "!unsafe";

/** The tags that have a meaning here, and the values that each may stand before. */
const TAGS = new Map<string, (value: Value) => boolean>([
  [UNSAFE_TAG, () => true],
  ["!!str", (value) => textOf(value) !== undefined],
  ["!!int", (value) => typeof numberOf(value) === "bigint"],
  ["!!float", (value) => typeof numberOf(value) === "number"],
  ["!!bool", (value) => typeof value === "boolean"],
  ["!!null", (value) => value === null],
  ["!!map", isMap],
  ["!!seq", Array.isArray],
]);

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
  protected readonly locate: Locate;
  private readonly anchors = new Map<string, Read>();
  private readonly earlierAnchors = new Set<string>();
  private problems: ProblemData[] = [];
  private valuesRead = 0;
  private charactersAliased = 0;

  constructor(text: string, locate: Locate) {
    this.text = text;
    this.locate = locate;
  }

  /** Throws only when a limit is passed. A document with problems is not fit for use. */
  read(contents: ParsedNode | null): { sourced: Sourced; problems: ProblemData[] } {
    for (const name of this.anchors.keys()) this.earlierAnchors.add(name);
    this.anchors.clear();
    this.problems = [];
    return { sourced: this.sourced(this.node(contents, 0, false)), problems: this.problems };
  }

  private sourced({ value, positions }: Read): Sourced {
    return new Sourced(value, { file: this.locate(0).file, positions });
  }

  private node(node: ParsedNode | null, fallbackOffset: number, inUnsafe: boolean): Read {
    if (node === null) return this.leaf(null, fallbackOffset);
    if (isAlias(node)) {
      const read = this.alias(node);
      return inUnsafe ? { ...read, value: asVerbatim(read.value) } : read;
    }

    const { anchor, range } = node;
    const tag = node.tag?.replace(STANDARD_PREFIX, "!!");
    const isUnsafe = inUnsafe || tag === UNSAFE_TAG;
    if (anchor !== undefined) this.anchors.delete(anchor);
    let read: Read;
    if (isSeq(node)) read = this.list(node, isUnsafe);
    else if (isYamlMap(node)) read = this.map(node, isUnsafe);
    else read = this.leaf(this.scalar(node, tag, isUnsafe), range[0]);

    if (tag !== undefined) this.checkTag(tag, read.value, range[0]);
    if (read.depth > LIMITS.nestingDepth) {
      throw tooDeep(partAtDepth(this.sourced(read), read.depth)?.at ?? this.locate(range[0]));
    }
    if (anchor !== undefined) this.anchors.set(anchor, read);
    return read;
  }

  protected checkTag(tag: string, value: Value, valueOffset: number): void {
    const fits = TAGS.get(tag);
    if (fits?.(value) || this.hasEnoughProblems()) return;
    const offset = this.text.lastIndexOf(tag, valueOffset - tag.length);
    this.note(offset < 0 ? valueOffset : offset, {
      message: fits ? `this value does not fit its tag ${tag}` : `unknown YAML tag ${tag}`,
      remedy: fits ? "Remove the tag." : 'Remove it, or quote a value that starts with "!".',
    });
  }

  protected scalar(node: Scalar.Parsed, tag: string | undefined, isUnsafe: boolean): Value {
    this.note(node.range[0], slipInValue(node, this.text));
    const isTyped = tag ? /^!!(int|float|bool|null)$/.test(tag) : node.type === "PLAIN";
    const value = isTyped ? plainValue(node.source) : node.source;
    if (tag === "!!float" && typeof value === "bigint") return Number(value);
    return isUnsafe ? asVerbatim(value) : value;
  }

  private leaf(value: Value, offset: number): Read {
    this.count(1, offset);
    return { value, positions: this.position(offset), size: 1, depth: 0 };
  }

  private alias({ source: name, range }: Alias.Parsed): Read {
    const anchored = this.anchors.get(name);
    if (!anchored) {
      if (!this.hasEnoughProblems()) this.note(range[0], this.unknownAlias(name));
      // A map, so that merging it is not a second problem.
      return this.leaf(new Map(), range[0]);
    }
    this.count(anchored.size, range[0]);
    this.charactersAliased += charactersIn(anchored.value);
    if (this.charactersAliased > LIMITS.taskBookFileBytes) {
      const message = "aliases expand to more than 64 MiB of text";
      const remedy = "Use a variable instead of an alias.";
      throw new Problem({ code: "LimitExceeded", at: this.locate(range[0]), message, remedy });
    }
    return anchored;
  }

  private unknownAlias(name: string): Cause {
    if (this.earlierAnchors.has(name)) {
      const message = `the anchor &${name} is in another document, and aliases end at "---"`;
      return { message, remedy: "Repeat the value here, or share it through a Variable." };
    }
    const guess = nearest(name, this.anchors.keys());
    return {
      message: `*${name} is an alias, and no anchor &${name} is complete before it`,
      remedy: guess ? `Did you mean "*${guess}"?` : 'Quote a value that starts with "*".',
    };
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
      if (key === undefined) continue;
      if (key === "<<" && isScalar(pair.key) && pair.key.type === "PLAIN") {
        this.merge(entries, read, offset);
        continue;
      }
      const earlier = entries.get(key);
      if (earlier && !earlier.isMerged) this.noteRepeatedKey(key, offset, earlier.keyPositions[0]);
      const { value, positions, size, depth } = read;
      const keyPositions = this.position(offset);
      entries.set(key, { value, positions, size, depth, keyPositions, isMerged: false });
    }

    const parts = [...entries.values()];
    const value = new Map([...entries].map(([key, entry]) => [key, entry.value]));
    const positions = parts.flatMap((entry) => [entry.keyPositions, entry.positions]);
    return this.collection(value, node.range[0], parts, positions);
  }

  private key(key: ParsedNode | null, mapOffset: number): string | undefined {
    const offset = key?.range[0] ?? mapOffset;
    if (isScalar(key)) {
      const text = this.keyText(key);
      if (key.anchor !== undefined || key.tag !== undefined) this.node(key, offset, false);
      return text;
    }
    const aliased = isAlias(key) ? textOf(this.alias(key).value) : undefined;
    if (aliased !== undefined) return aliased;

    const braces = [Math.max(0, offset - 1), offset].find((start) =>
      this.text.startsWith("{{", start),
    );
    const notText = { message: "a key must be text", remedy: "Quote it." };
    this.note(braces ?? offset, braces === undefined ? notText : QUOTE_THE_TEMPLATE);
    return undefined;
  }

  protected keyText(key: Scalar.Parsed): string {
    this.note(key.range[0], slipInKey(key));
    return key.source;
  }

  protected noteRepeatedKey(key: string, offset: number, firstLine: number): void {
    const message = `the key ${quoted(key)} is given twice, first on line ${firstLine}`;
    const remedy = 'Remove one. If a new object or list item starts here, add "---" or "- ".';
    this.note(offset, { message, remedy });
  }

  /** `<<`: the map's own keys win, then those of the earlier merged maps. */
  private merge(entries: Map<string, Entry>, merged: Read, offset: number): void {
    const whole = this.sourced(merged);
    for (const map of Array.isArray(merged.value) ? whole.items() : [whole]) {
      if (!isMap(map.value)) {
        const remedy = "Write `<<: *anchor`, where the anchor names a map.";
        this.note(offset, { message: "only maps can be merged with <<", remedy });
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
    if (this.valuesRead > LIMITS.expandedValues) throw tooManyValues(this.locate(offset));
  }

  private position(offset: number): Positions {
    const { line, column } = this.locate(offset);
    return [line, column];
  }

  private note(offset: number, cause: Cause | undefined): void {
    if (!cause || this.hasEnoughProblems()) return;
    this.problems.push({ code: "Syntax", at: this.locate(offset), ...cause });
  }

  private hasEnoughProblems(): boolean {
    return this.problems.length >= MAX_PROBLEMS_REPORTED;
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

/** The first list or map that is inside `depth - 1` others. */
function partAtDepth(whole: Sourced, depth: number): Sourced | undefined {
  if (!Array.isArray(whole.value) && !isMap(whole.value)) return undefined;
  if (depth === 1) return whole;
  for (const part of [...whole.items(), ...whole.entries().map(([, entry]) => entry)]) {
    const found = partAtDepth(part, depth - 1);
    if (found) return found;
  }
  return undefined;
}

function charactersIn(value: Value): number {
  if (!Array.isArray(value) && !isMap(value)) return textOf(value)?.length ?? 0;
  const parts = isMap(value) ? [...value.keys(), ...value.values()] : value;
  return parts.reduce<number>((sum, part) => sum + charactersIn(part), 0);
}

function numberOf(value: Value): Value {
  return value instanceof Numeral ? value.value : value;
}

function asVerbatim(value: Value): Value {
  if (typeof value === "string") return new Verbatim(value);
  if (Array.isArray(value)) return value.map(asVerbatim);
  return isMap(value) ? new Map([...value].map(([key, part]) => [key, asVerbatim(part)])) : value;
}
