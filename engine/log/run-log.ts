import { closeSync, fstatSync, writeFileSync } from "node:fs";
import { MiB } from "../../apis/limits.ts";
import type { LogContent, OutputStream } from "../../apis/log.ts";
import type { StepReport } from "../../apis/report.ts";
import type { Transcript } from "../journal/transcript.ts";
import type { Tally } from "../run/tally.ts";
import { CommandLog, MOST_CHARACTERS } from "./command-log.ts";
import { openLogFile } from "./files.ts";

/** Output stops first, so that the log of a chatty run still says how its steps ended. */
export const LOG_BYTES = { withOutput: 56 * MiB, inAll: 64 * MiB } as const;

/**
 * Writes the log of one run on this node, after what it had written before a restart. A log that
 * cannot be written, as on a full disk, never fails its run.
 */
export class RunLog {
  /** All text passes through this before it is written. Output comes in whole lines. */
  mask: (text: string) => string = (text) => text;
  /** Whether no command has printed anything, as far as is known. */
  isSilent: boolean;
  private descriptor: number | undefined;
  private transcript: Transcript | undefined;
  private bytes = 0;
  private unwritten = "";
  private flushing: NodeJS.Immediate | undefined;
  private withholders = 0;

  constructor(stateFolder: string, journalKey: string) {
    try {
      this.descriptor = openLogFile(stateFolder, journalKey);
      this.bytes = fstatSync(this.descriptor).size;
    } catch {
      this.close();
    }
    this.isSilent = this.bytes === 0;
    if (this.bytes > 0) this.note("tend was restarted on this node");
  }

  /** Logs the steps that end, without the run's secrets. Those that are replayed have been logged. */
  follow(tally: Tally, transcript?: Transcript): void {
    this.mask = (text) => tally.secrets.mask(text);
    this.transcript = transcript;
    tally.onStep = (step) => this.stepEnded(step);
  }

  stepStarted(step: string): void {
    if (this.transcript?.isReplaying) return;
    this.write({ kind: "step", step: this.cleaned(step) });
  }

  stepEnded({ name, status, note, log, problem }: StepReport): void {
    if (this.transcript?.isReplaying) return;
    // The further lines of a problem repeat the end of the output.
    const remarks = [log, note, problem?.message.split("\n", 1)[0]].filter(Boolean);
    const text = remarks.length > 0 ? this.cleaned(remarks.join(": ")) : undefined;
    this.write({ kind: "outcome", step: this.cleaned(name), status, text });
  }

  note(text: string): void {
    this.write({ kind: "note", text: this.cleaned(text) });
  }

  /** Nothing, while output is withheld. */
  commandStarted(): CommandLog | undefined {
    if (this.withholders > 0) return undefined;
    return new CommandLog({
      mask: (text) => this.mask(text),
      output: (kind, text) => this.output(kind, text),
      note: (text) => this.note(text),
      exit: (rc) => this.write({ kind: "exit", rc }),
    });
  }

  /** Logs no output of the commands that `work` starts, which no mask could know beforehand. */
  async withholding<Result>(work: () => Promise<Result>): Promise<Result> {
    this.withholders += 1;
    try {
      return await work();
    } finally {
      this.withholders -= 1;
    }
  }

  close(): void {
    this.flush();
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private cleaned(text: string): string {
    const masked = this.mask(text);
    return masked.length > MOST_CHARACTERS ? `${masked.slice(0, MOST_CHARACTERS)}...` : masked;
  }

  private output(kind: OutputStream, masked: string): void {
    this.isSilent = false;
    if (this.bytes < LOG_BYTES.withOutput) this.write({ kind, text: masked });
  }

  private write(content: LogContent): void {
    const before = this.bytes;
    if (before >= LOG_BYTES.inAll) return;
    this.append(content);
    const hasPassed = (limit: number): boolean => before < limit && this.bytes >= limit;
    if (hasPassed(LOG_BYTES.withOutput)) this.append(full("output"));
    if (hasPassed(LOG_BYTES.inAll)) this.append(full("steps"));
  }

  /** How a step ended is written together with the start of the next, unless the run waits first. */
  private append(content: LogContent): void {
    if (this.descriptor === undefined) return;
    const line = `${JSON.stringify({ at: timestamp(), ...content })}\n`;
    this.bytes += Buffer.byteLength(line);
    this.unwritten += line;
    if (content.kind !== "outcome") return this.flush();
    this.flushing ??= setImmediate(() => {
      this.flushing = undefined;
      this.flush();
    });
  }

  private flush(): void {
    const { descriptor, unwritten } = this;
    this.unwritten = "";
    try {
      if (descriptor !== undefined && unwritten !== "") writeFileSync(descriptor, unwritten);
    } catch {
      this.close();
    }
  }
}

let latest = { time: 0, text: "" };

/** Printing a date costs more than the rest of a line. */
function timestamp(): string {
  const time = Date.now();
  if (time !== latest.time) latest = { time, text: new Date(time).toISOString() };
  return latest.text;
}

function full(what: string): LogContent {
  return { kind: "note", text: `the log is full, and takes no more ${what}` };
}
