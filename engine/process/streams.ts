// A command's standard streams. Node's own are sockets, on which `echo > /dev/stderr` and
// `cat /dev/stdin` fail, so these are real pipes and a real file, unlinked before the command starts.
import { spawn } from "node:child_process";
import {
  chmodSync,
  closeSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../../apis/limits.ts";
import type { OutputStream } from "../../apis/log.ts";
import { systemCodeOf } from "../../apis/problem.ts";
import { inScratchFolder, makeSpool, takePipe, TOOL_ENVIRONMENT } from "./pipes.ts";

/** Together, the most that a pipe can hold. */
const READ_BYTES = 64 * 1024;
const READS_AT_ONCE = 16;

export const OUTPUT_STREAMS = ["stdout", "stderr"] as const;
/** Added to a diverted stream's path, this names a file that appears when the stream has ended. */
export const DIVERSION_ENDED = ".ended";
/** `ulimit` counts in blocks. What is past the limit is read and dropped. */
const DIVERSION = `trap '' XFSZ; ulimit -f ${LIMITS.capturedOutputBytes / 512}
cat >> "$1" || cat; : > "$1${DIVERSION_ENDED}"`;

/** Collects what is written to a pipe, without ever blocking. */
export class Capture {
  isCut = false;
  private readonly descriptor: number;
  private readonly scratch = Buffer.allocUnsafe(READ_BYTES);
  private readonly chunks: Buffer[] = [];
  private readonly onChunk: (chunk: Buffer) => void;
  private size = 0;
  private hasWriters = true;

  constructor(descriptor: number, onChunk: (chunk: Buffer) => void) {
    this.onChunk = onChunk;
    this.descriptor = descriptor;
  }

  /** Returns whether there was anything to read. */
  drain(): boolean {
    let reads = 0;
    while (reads < READS_AT_ONCE && this.read()) reads += 1;
    return reads > 0;
  }

  /** Closes the pipe and returns what came through it. */
  finish(): string {
    this.drain();
    // What the command left running would be killed by its next write to a pipe with no reader.
    if (this.hasWriters) this.leaveTo("cat", []);
    closeSync(this.descriptor);
    return Buffer.concat(this.chunks).toString();
  }

  /**
   * Closes the pipe, and has a file take all that came through it and all that is yet to come.
   * Returns the length of the whole lines so far.
   */
  divert(path: string): number {
    const content = Buffer.concat(this.chunks);
    try {
      writeFileSync(path, content);
    } catch {
      // The pipe needs a reader all the same.
    }
    this.leaveTo("sh", ["-c", DIVERSION, "sh", path]);
    closeSync(this.descriptor);
    return content.lastIndexOf("\n") + 1;
  }

  private leaveTo(program: string, words: string[]): void {
    const options = { cwd: "/", detached: true, env: TOOL_ENVIRONMENT };
    spawn(program, words, { ...options, stdio: [this.descriptor, "ignore", "ignore"] })
      .on("error", () => undefined)
      .unref();
  }

  private read(): boolean {
    let length: number;
    try {
      length = readSync(this.descriptor, this.scratch);
    } catch (error) {
      if (systemCodeOf(error) !== "EAGAIN") throw error;
      this.hasWriters = true;
      return false;
    }
    const kept = Math.min(length, LIMITS.capturedOutputBytes - this.size);
    if (kept > 0) {
      const chunk = Buffer.from(this.scratch.subarray(0, kept));
      this.chunks.push(chunk);
      this.onChunk(chunk);
    }
    this.size += kept;
    this.isCut ||= kept < length;
    // Unlike a pipe, a spool keeps what has been read.
    if (kept < length && fstatSync(this.descriptor).isFile()) ftruncateSync(this.descriptor);
    this.hasWriters = length > 0;
    return length > 0;
  }
}

export interface Streams {
  /** The command's ends, which the caller closes once it has started. */
  descriptors: number[];
  stdout: Capture;
  stderr: Capture;
}

export function openStreams(
  { stdin, isDelicate }: { stdin?: string; isDelicate?: boolean },
  onOutput: (stream: OutputStream, chunk: Buffer) => void,
): Streams {
  const [output, errors] = isDelicate ? [makeSpool(), makeSpool()] : [takePipe(), takePipe()];
  try {
    return {
      descriptors: [openInput(stdin), output.writer, errors.writer],
      stdout: new Capture(output.reader, (chunk) => onOutput("stdout", chunk)),
      stderr: new Capture(errors.reader, (chunk) => onOutput("stderr", chunk)),
    };
  } catch (error) {
    for (const end of [output.reader, output.writer, errors.reader, errors.writer]) closeSync(end);
    throw error;
  }
}

function openInput(stdin: string | undefined): number {
  if (stdin === undefined) return openSync("/dev/null", "r");
  return inScratchFolder((folder) => {
    const path = join(folder, "in");
    writeFileSync(path, stdin);
    // So that a command of another user can open it again.
    chmodSync(path, 0o444);
    return openSync(path, "r");
  });
}
