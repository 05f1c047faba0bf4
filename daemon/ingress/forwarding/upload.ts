import { Readable } from "node:stream";
import { type Caller, ignore } from "../messages.ts";

interface Options {
  maxBytes: number;
  replayBytes: number;
  /** A piece has come, or the client is now waited for or no longer. */
  onProgress(): void;
  onTooLarge(): void;
}

/**
 * A request's body, which can be read from its start for each try. Reading stops at what can be
 * kept until an instance has taken the request, so even a large one survives a refusal.
 */
export class Upload {
  private readonly caller: Caller;
  private readonly options: Options;
  private readonly source: Readable;
  /** All that has come, unless it is undefined. */
  private kept: Buffer[] | undefined = [];
  private bytes = 0;
  private reader: Readable | undefined;
  private isWanted = false;
  private isTaken = false;
  private isComplete = false;

  constructor(caller: Caller, options: Options) {
    this.caller = caller;
    this.options = options;
    this.source = caller.openBody().pause().on("data", this.onData).on("end", this.onEnd);
  }

  get isReplayable(): boolean {
    return this.kept !== undefined;
  }

  get isAwaitingClient(): boolean {
    return !this.isComplete && !this.source.isPaused();
  }

  /** Only while it is replayable. */
  open(): Readable {
    const read = (): void => {
      this.isWanted = true;
      this.regulate();
    };
    const reader = new Readable({ read }).on("error", ignore);
    for (const chunk of this.kept ?? []) reader.push(chunk);
    if (this.isComplete) reader.push(null);
    this.reader = reader;
    return reader;
  }

  noteTaken(): void {
    this.isTaken = true;
    this.regulate();
  }

  /** The try that was reading it is over. */
  detach(): void {
    this.reader?.destroy();
    this.reader = undefined;
    this.isWanted = this.isTaken = false;
    this.source.pause();
  }

  /** What is still to come is thrown away. */
  close(): void {
    this.detach();
    this.kept = undefined;
    this.source.off("data", this.onData).off("end", this.onEnd).resume();
  }

  private readonly onData = (chunk: Buffer): void => {
    this.bytes += chunk.length;
    if (this.bytes > this.options.maxBytes) return this.options.onTooLarge();
    this.kept?.push(chunk);
    this.isWanted = this.reader?.push(chunk) ?? false;
    this.regulate();
  };

  private readonly onEnd = (): void => {
    if (!this.caller.isBodyWhole()) return;
    this.isComplete = true;
    this.reader?.push(null);
    this.options.onProgress();
  };

  private regulate(): void {
    const isFull = this.bytes > this.options.replayBytes;
    if (isFull && this.isTaken) this.kept = undefined;
    if (this.isWanted && (this.isTaken || !isFull)) this.source.resume();
    else this.source.pause();
    this.options.onProgress();
  }
}
