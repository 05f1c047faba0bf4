// Writes YAML byte for byte as Ansible does. The `yaml` package quotes, indents and folds in other
// ways, so a file written with it would change on the first run after a migration.
import type { Scalar, Value, ValueMap } from "../../../apis/values/value.ts";
import { checkTextSize, spend } from "../runtime/budget.ts";
import { compareText, lengthOf } from "./text.ts";
import { spellScalar } from "./yaml-scalars.ts";

export interface YamlStyle {
  indent: number;
  width: number;
  /** Whether collections go in brackets. Null: only those that hold no other. */
  flow: boolean | null;
  sortsKeys: boolean;
  marksStart: boolean;
  marksEnd: boolean;
}

type Collection = Value[] | ValueMap;

const MAX_SIMPLE_KEY_BYTES = 128;

function isCollection(value: Value): value is Collection {
  return Array.isArray(value) || value instanceof Map;
}

function isSimpleKey(key: string): boolean {
  return Buffer.byteLength(key) <= MAX_SIMPLE_KEY_BYTES && !/[\r\n]/.test(key);
}

export function writeYaml(value: Value, style: YamlStyle): string {
  return new Writer(style).document(value);
}

/** Throughout, `margin` is the indentation of the enclosing collection, and -1 at the top. */
class Writer {
  private readonly style: YamlStyle;
  private text = "";
  private column = 0;
  private followsSpace = true;
  /** Whether the line so far holds only indentation and signs such as `-`. */
  private isInMargin = true;

  constructor(style: YamlStyle) {
    const indent = style.indent > 1 && style.indent < 10 ? style.indent : 2;
    const usualWidth = style.width > indent * 2 ? style.width : 80;
    this.style = { ...style, indent, width: style.width < 0 ? Infinity : usualWidth };
  }

  document(value: Value): string {
    if (this.style.marksStart) this.word("---");
    this.node(value, -1, false);
    this.startLine(0);
    return this.style.marksEnd ? `${this.text}...\n` : this.text;
  }

  private node(value: Value, margin: number, isInFlow: boolean, isMapValue = false): void {
    spend(1);
    const inner = margin < 0 ? this.style.indent : margin + this.style.indent;
    const blockMargin = margin < 0 ? 0 : inner;
    // A list under a key is not indented further than the key.
    const isUnderKey = isMapValue && !this.isInMargin;

    if (!isCollection(value)) this.scalar(value, isInFlow, inner);
    else if (isInFlow || this.needsBrackets(value)) this.flowCollection(value, inner);
    else if (Array.isArray(value)) this.blockList(value, isUnderKey ? margin : blockMargin);
    else this.blockMap(value, blockMargin);
  }

  private needsBrackets(collection: Collection): boolean {
    const parts = [...collection.values()];
    return parts.length === 0 || (this.style.flow ?? !parts.some(isCollection));
  }

  private blockList(items: Value[], margin: number): void {
    for (const item of items) {
      this.startLine(margin);
      this.sign("-");
      this.node(item, margin, false);
    }
  }

  private blockMap(map: ValueMap, margin: number): void {
    for (const [key, value] of this.entriesOf(map)) {
      this.startLine(margin);
      if (isSimpleKey(key)) {
        this.scalar(key, false);
        this.put(":");
      } else {
        this.sign("?");
        this.node(key, margin, false);
        this.startLine(margin);
        this.sign(":");
      }
      this.node(value, margin, false, true);
    }
  }

  private flowCollection(collection: Collection, margin: number): void {
    const isList = Array.isArray(collection);
    const entries = isList
      ? collection.map((item) => [null, item] as const)
      : this.entriesOf(collection);
    this.word(isList ? "[" : "{");
    this.followsSpace = true;
    entries.forEach(([key, value], index) => {
      if (index > 0) this.put(",");
      if (this.column > this.style.width) this.startLine(margin);
      if (key !== null) this.flowKey(key, margin);
      this.node(value, margin, true);
    });
    this.put(isList ? "]" : "}");
  }

  private flowKey(key: string, margin: number): void {
    if (isSimpleKey(key)) {
      this.scalar(key, true);
      this.put(":");
      return;
    }
    this.word("?");
    this.node(key, margin, true);
    if (this.column > this.style.width) this.startLine(margin);
    this.word(":");
  }

  /** Without a margin, it is never folded. */
  private scalar(value: Scalar, isInFlow: boolean, margin?: number): void {
    const { quote, body } = spellScalar(value, isInFlow);
    if (margin === undefined) {
      this.word(quote + body + quote);
      return;
    }

    this.word(quote);
    for (const { 0: run, index } of body.matchAll(/ +|\n+|[^ \n]+/g)) {
      spend(1);
      if (run.startsWith("\n")) {
        this.text += `\n${run}`;
        this.column = 0;
        this.followsSpace = this.isInMargin = true;
        this.startLine(margin);
        continue;
      }
      const isFoldable = quote === '"' ? run.startsWith(" ") : run === " ";
      const isInside = index > 0 && index < body.length - 1;
      if (isFoldable && isInside && this.column > this.style.width) {
        this.startLine(margin);
        if (run.length > 1) this.put(`\\${run.slice(1)}`);
      } else {
        this.put(run);
      }
    }
    this.put(quote);
  }

  private entriesOf(map: ValueMap): [string, Value][] {
    return this.style.sortsKeys ? [...map].sort(([a], [b]) => compareText(a, b)) : [...map];
  }

  private startLine(margin: number): void {
    const hasRoom = this.column < margin || (this.column === margin && this.followsSpace);
    if (!this.isInMargin || !hasRoom) {
      this.text += "\n";
      this.column = 0;
    }
    this.put(" ".repeat(margin - this.column));
    this.followsSpace = this.isInMargin = true;
  }

  private sign(sign: string): void {
    this.word(sign);
    this.isInMargin = true;
  }

  private word(word: string): void {
    this.put(this.followsSpace ? word : ` ${word}`);
  }

  private put(text: string): void {
    checkTextSize(this.text.length + text.length);
    this.text += text;
    this.column += lengthOf(text);
    this.followsSpace = this.isInMargin = false;
  }
}
