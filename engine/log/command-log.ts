import { StringDecoder } from "node:string_decoder";
import { LIMITS, MiB } from "../../apis/limits.ts";
import type { OutputStream } from "../../apis/log.ts";
import type { ProcessResult } from "../module/host.ts";

/** Of one entry's text. */
export const MOST_CHARACTERS = 64 * 1024;
/** A line that grows past this is not waited for, all but its end, where a secret may be starting. */
const LONGEST_LINE = { waitedFor: 256 * 1024, heldBack: 64 * 1024 };

interface Sink {
  mask(text: string): string;
  /** Takes only what has been masked. */
  output(stream: OutputStream, masked: string): void;
  note(text: string): void;
  exit(rc: number): void;
}

/** Logs one command's output a line at a time, so that no mask sees half of a value. */
export class CommandLog {
  private readonly sink: Sink;
  private readonly streams = {
    stdout: { decoder: new StringDecoder(), unfinished: "" },
    stderr: { decoder: new StringDecoder(), unfinished: "" },
  };

  constructor(sink: Sink) {
    this.sink = sink;
  }

  add(name: OutputStream, chunk: Buffer): void {
    const stream = this.streams[name];
    const added = stream.decoder.write(chunk);
    const end = Math.max(added.lastIndexOf("\n"), added.lastIndexOf("\r")) + 1;
    if (end > 0) this.output(name, this.sink.mask(stream.unfinished + added.slice(0, end)));
    stream.unfinished = end > 0 ? added.slice(end) : stream.unfinished + added;
    if (stream.unfinished.length <= LONGEST_LINE.waitedFor) return;

    const masked = this.sink.mask(stream.unfinished);
    const cut = characterStart(masked, Math.max(0, masked.length - LONGEST_LINE.heldBack));
    this.output(name, masked.slice(0, cut));
    stream.unfinished = masked.slice(cut);
  }

  end({ rc, isCut }: Pick<ProcessResult, "rc" | "isCut">): void {
    for (const name of ["stdout", "stderr"] as const) {
      const { decoder, unfinished } = this.streams[name];
      this.output(name, this.sink.mask(unfinished + decoder.end()));
    }
    if (isCut) this.sink.note(`the output was cut at ${LIMITS.capturedOutputBytes / MiB} MiB`);
    this.sink.exit(rc);
  }

  private output(name: OutputStream, masked: string): void {
    for (let start = 0; start < masked.length;) {
      const end = characterStart(masked, start + MOST_CHARACTERS);
      this.sink.output(name, masked.slice(start, end));
      start = end;
    }
  }
}

/** Text must not be cut between the halves of a surrogate pair. */
function characterStart(text: string, index: number): number {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;
}
