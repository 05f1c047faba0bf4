import { isUtf8 } from "node:buffer";
import { Problem } from "../../apis/problem.ts";

const BYTE_ORDER_MARK = "\xef\xbb\xbf";
const ESCAPED = 0xdc00;

interface Line {
  /** One character a byte, so that what is not UTF-8 comes through untouched. */
  bytes: string;
  ending: string;
}

/** A file as lines, for edits that keep its encoding, its line endings and every other line. */
export class Lines {
  private readonly mark: string;
  private readonly ending: string;
  private lines: Line[];

  constructor(content: Buffer | null, path: string) {
    if (!content || content.includes(0)) {
      throw new Problem({
        code: "Refused",
        message: `${path} is ${content ? "binary or UTF-16" : "too large"}, so its lines cannot be edited`,
        remedy: 'Manage the whole of it with "file".',
      });
    }
    const whole = content.toString("latin1");
    if (/\r./s.test(whole) && !whole.includes("\n")) {
      throw new Problem({
        code: "Refused",
        message: `the lines of ${path} end in CR alone, so programs on Linux take it for one line`,
        remedy: 'Convert it with tr, or manage the whole of it with "file".',
      });
    }
    this.mark = whole.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
    this.lines = split(whole.slice(this.mark.length));
    this.ending = this.lines[0]?.ending === "\r\n" ? "\r\n" : "\n";
  }

  get length(): number {
    return this.lines.length;
  }

  /** Without their endings. */
  texts(): string[] {
    return this.lines.map(({ bytes }) => decode(bytes));
  }

  /** The indexes of the lines that pass a test, which sees them apart from their endings. */
  find(test: (text: string, newline: string) => boolean): number[] {
    return this.lines.flatMap(({ bytes, ending }, index) =>
      test(decode(bytes), ending.slice(-1)) ? [index] : [],
    );
  }

  replace(index: number, text: string): void {
    const line = this.lines[index];
    if (line) line.bytes = encode(text);
    // An empty last line exists only by its ending.
    if (line && text === "") line.ending ||= this.ending;
  }

  /** Gives the last line an ending, if it has none. */
  endLast(): void {
    const last = this.lines.at(-1);
    if (last) last.ending ||= this.ending;
  }

  insert(index: number, text: string): void {
    const previous = this.lines[index - 1];
    if (previous) previous.ending ||= this.ending;
    this.lines.splice(index, 0, { bytes: encode(text), ending: this.ending });
  }

  remove(indexes: number[]): void {
    const removed = new Set(indexes);
    this.lines = this.lines.filter((_, index) => !removed.has(index));
  }

  /** Puts these lines in the place of `count` others. */
  splice(index: number, count: number, texts: string[]): void {
    const previous = this.lines[index - 1];
    if (previous && texts.length > 0) previous.ending ||= this.ending;
    const added = texts.map((text, offset) => {
      const old = offset < count ? this.lines[index + offset] : undefined;
      return { bytes: encode(text), ending: old?.ending === "" || !old ? this.ending : old.ending };
    });
    this.lines = [...this.lines.slice(0, index), ...added, ...this.lines.slice(index + count)];
  }

  /** Edits all of the text at once. The edit sees every ending as "\n". */
  rewrite(edit: (text: string) => string): void {
    const old = this.lines;
    const text = old.map(({ bytes, ending }) => decode(bytes) + ending.slice(-1)).join("");
    const edited = edit(text);
    if (edited === text) return;

    const lines = split(encode(edited));
    const endings = new Map(old.map(({ bytes, ending }) => [bytes, ending]));
    this.lines = lines.map(({ bytes, ending }, index) => {
      const former = lines.length === old.length ? old[index]?.ending : endings.get(bytes);
      if (ending !== "\n") return { bytes, ending };
      return { bytes, ending: former === undefined || former === "" ? this.ending : former };
    });
  }

  toBuffer(): Buffer {
    const text = this.lines.map(({ bytes, ending }) => bytes + ending).join("");
    return Buffer.from(this.mark + text, "latin1");
  }
}

function split(bytes: string): Line[] {
  return (bytes.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => {
    const ending = ["\r\n", "\n"].find((it) => line.endsWith(it)) ?? "";
    return { bytes: line.slice(0, line.length - ending.length), ending };
  });
}

/** In a line that is not UTF-8, each high byte becomes a lone surrogate, which `encode` undoes. */
function decode(bytes: string): string {
  if (!/[\x80-\xff]/.test(bytes)) return bytes;
  const buffer = Buffer.from(bytes, "latin1");
  if (isUtf8(buffer)) return buffer.toString();
  return bytes.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(ESCAPED + byte.charCodeAt(0)));
}

function encode(text: string): string {
  return text.replace(/([\udc80-\udcff])|[^\0-\x7f\udc80-\udcff]+/gu, (part, escaped?: string) =>
    escaped === undefined
      ? Buffer.from(part).toString("latin1")
      : String.fromCharCode(escaped.charCodeAt(0) - ESCAPED),
  );
}
