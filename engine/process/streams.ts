// A command's standard streams. Node's own are sockets, on which `echo > /dev/stderr` and
// `cat /dev/stdin` fail, so these are real pipes and a real file, unlinked before the command starts.
import { execFileSync, spawn } from "node:child_process";
import { accessSync, closeSync, constants, mkdtempSync, openSync, readSync } from "node:fs";
import { chmodSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LIMITS } from "../../apis/limits.ts";
import type { OutputStream } from "../../apis/log.ts";
import { systemCodeOf } from "../../apis/problem.ts";

const TOOL_ENVIRONMENT = { PATH: `/usr/bin:/bin:${process.env["PATH"] ?? ""}` };
const TOOL_TIMEOUT_MS = 30_000;
/** Together, the most that a pipe can hold. */
const READ_BYTES = 64 * 1024;
const READS_AT_ONCE = 16;

/** Collects what is written to a pipe, without ever blocking. */
export class Capture {
  isCut = false;
  private readonly descriptor: number;
  private readonly scratch = Buffer.allocUnsafe(READ_BYTES);
  private readonly chunks: Buffer[] = [];
  private readonly onChunk: (chunk: Buffer) => void;
  private size = 0;
  private hasWriters = true;

  constructor(path: string, onChunk: (chunk: Buffer) => void) {
    this.onChunk = onChunk;
    this.descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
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
    if (this.hasWriters) {
      const options = { cwd: "/", detached: true, env: TOOL_ENVIRONMENT };
      spawn("cat", [], { ...options, stdio: [this.descriptor, "ignore", "ignore"] })
        .on("error", () => undefined)
        .unref();
    }
    closeSync(this.descriptor);
    return Buffer.concat(this.chunks).toString();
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
  stdin: string | undefined,
  onOutput: (stream: OutputStream, chunk: Buffer) => void,
): Streams {
  const folder = mkdtempSync(join(scratchFolder(), "tend-"));
  try {
    const input = stdin === undefined ? "/dev/null" : join(folder, "in");
    const [output, errors] = [join(folder, "out"), join(folder, "err")];
    // The folder is private. The modes let a command of another user open its own streams again.
    const options = { env: TOOL_ENVIRONMENT, timeout: TOOL_TIMEOUT_MS };
    execFileSync("mkfifo", ["-m", "622", output, errors], options);
    if (stdin !== undefined) {
      writeFileSync(input, stdin);
      chmodSync(input, 0o444);
    }
    const stdout = new Capture(output, (chunk) => onOutput("stdout", chunk));
    const stderr = new Capture(errors, (chunk) => onOutput("stderr", chunk));
    const descriptors = [openSync(input, "r"), openSync(output, "w"), openSync(errors, "w")];
    return { descriptors, stdout, stderr };
  } finally {
    rmSync(folder, { recursive: true });
    // While the last thing that Node looked at is a pipe, its loader stops following links.
    statSync("/");
  }
}

/** Memory where there is such a folder, so that commands still run when the disk is full. */
function scratchFolder(): string {
  try {
    accessSync("/dev/shm", constants.W_OK);
    return "/dev/shm";
  } catch {
    return tmpdir();
  }
}
