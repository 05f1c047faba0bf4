import { Problem } from "../../apis/problem.ts";

const BYTE_ORDER_MARK = "\xef\xbb\xbf";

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
    this.mark = whole.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
    this.lines = (whole.slice(this.mark.length).match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => {
      const ending = ["\r\n", "\n"].find((it) => line.endsWith(it)) ?? "";
      return { bytes: line.slice(0, line.length - ending.length), ending };
    });
    this.ending = this.lines[0]?.ending === "\r\n" ? "\r\n" : "\n";
  }

  get length(): number {
    return this.lines.length;
  }

  /** The indexes of the lines that pass a test, which sees them without their endings. */
  find(test: (text: string) => boolean): number[] {
    return this.lines.flatMap(({ bytes }, index) => (test(decode(bytes)) ? [index] : []));
  }

  replace(index: number, text: string): void {
    const line = this.lines[index];
    if (line) line.bytes = encode(text);
    // An empty last line exists only by its ending.
    if (line && text === "") line.ending ||= this.ending;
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

  toBuffer(): Buffer {
    const text = this.lines.map(({ bytes, ending }) => bytes + ending).join("");
    return Buffer.from(this.mark + text, "latin1");
  }
}

function decode(bytes: string): string {
  return /[\x80-\xff]/.test(bytes) ? Buffer.from(bytes, "latin1").toString() : bytes;
}

function encode(text: string): string {
  return Buffer.from(text).toString("latin1");
}
