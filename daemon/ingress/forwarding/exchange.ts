import type { Duplex } from "node:stream";
import type { Fields } from "../fields.ts";
import type { Limits } from "../limits.ts";
import type { Answer, Call, Caller, CallerWatcher, Failure } from "../messages.ts";
import type { Receiver, Request, Upstream } from "../messages.ts";
import { type Refusal, REFUSALS } from "../refusals.ts";
import { bodyLengthOf, tellsOfGrpcFault } from "./answers.ts";
import { Deadline } from "./deadline.ts";
import { tunnel } from "./tunnel.ts";
import { Upload } from "./upload.ts";

const IDEMPOTENT = new Set(["GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"]);

export interface Leg {
  upstream: Upstream;
  version: string;
}

/** Where one request may be sent. */
export interface Course {
  readonly service: string;
  /** None beyond the hop: deadlines, sizes and repeats are the ingress node's business. */
  readonly terms?: { timeoutMs: number; maxBodyBytes: number; isSentOnce?: boolean };
  /** The best place that has not been tried since the last hold. */
  next(): Leg | undefined;
  /** Returns the function that calls the wait off, or nothing if waiting is of no use. */
  hold?(resume: () => void): (() => void) | undefined;
  noteRepeat?(lost: Leg, next: Leg): void;
  finish?(isError: boolean): void;
}

/** Carries one request to an instance and its answer back, trying again where that is safe. */
export class Exchange implements Receiver, CallerWatcher {
  hasAnswer = false;
  private readonly caller: Caller;
  private readonly request: Request;
  private readonly course: Course;
  private readonly limits: Limits;
  private readonly deadline = new Deadline(() => this.expire());
  private stage: "asking" | "answering" | "tunnelling" | "over" = "asking";
  private upload: Upload | undefined;
  private leg: Leg | undefined;
  private call: Call | undefined;
  private stopHolding: (() => void) | undefined;
  /** The tries that may have reached an instance, and the last of them until another is made. */
  private losses = 0;
  private lost: Leg | undefined;
  /** The caller is not taking the answer as fast as it comes. */
  private isBlocked = false;
  private isError = false;
  private bytesToCome = Infinity;

  constructor(options: { caller: Caller; request: Request; course: Course; limits: Limits }) {
    this.caller = options.caller;
    this.request = options.request;
    this.course = options.course;
    this.limits = options.limits;
  }

  start(): void {
    this.caller.watcher = this;
    this.advance();
  }

  onTaken(): void {
    this.upload?.noteTaken();
    this.caller.noteTaken?.();
  }

  /** A silent node may only be busy, so its request is given up only for a better chance. */
  onDoubt(): void {
    const other = this.stage === "asking" && this.mayRepeat() ? this.course.next() : undefined;
    if (!other) return;
    this.noteLoss();
    this.hangUp();
    this.send(other);
  }

  onAnswer(answer: Answer): void {
    try {
      this.caller.begin(answer);
    } catch {
      return this.refuse("unfit");
    }
    this.stage = "answering";
    this.hasAnswer = true;
    this.bytesToCome = bodyLengthOf(answer, this.request);
    this.isError = answer.status >= 500 || this.isGrpcFault(answer.fields);
    this.upload?.noteTaken();
    this.wind();
  }

  onData(chunk: Buffer): boolean {
    this.bytesToCome -= chunk.length;
    this.isBlocked = !this.caller.write(chunk);
    this.wind();
    return !this.isBlocked;
  }

  onEnd(trailers: Fields): void {
    this.finish(this.isError || this.isGrpcFault(trailers));
    this.caller.end(trailers);
  }

  onSwitch(fields: Fields, connection: Duplex): void {
    this.stage = "tunnelling";
    this.hasAnswer = true;
    this.wind();
    tunnel(this.caller.switchProtocols(fields), connection, {
      lingerMs: this.limits.lingerMs,
      onTraffic: () => this.wind(),
      onClosed: () => this.finish(false),
    });
  }

  onFailure(failure: Failure): void {
    // The client has it all, and may have sent its next request on the same connection.
    if (this.bytesToCome === 0) return this.onEnd([]);
    if (this.stage !== "asking" || failure === "unfit") return this.refuse(failure);
    const isSafe = failure === "lost" ? this.mayRepeat() : (this.upload?.isReplayable ?? true);
    if (!isSafe) return this.refuse(failure);
    if (failure === "lost") this.noteLoss();
    this.hangUp();
    this.advance();
  }

  onDrain(): void {
    if (!this.isBlocked) return;
    this.isBlocked = false;
    this.wind();
    this.call?.resume();
  }

  onGone(): void {
    // A tunnel sees that for itself, and first delivers the caller's last words.
    if (this.stage !== "tunnelling") this.finish(this.isError);
  }

  private advance(): void {
    const leg = this.course.next();
    if (leg) return this.send(leg);
    this.deadline.clear();
    this.stopHolding = this.course.hold?.(() => this.advance());
    if (!this.stopHolding) this.refuse(this.losses > 0 ? "lost" : "unreached");
  }

  private send(leg: Leg): void {
    const { request, course } = this;
    if (this.lost) course.noteRepeat?.(this.lost, leg);
    this.lost = undefined;
    this.leg = leg;
    const body = request.hasBody ? (this.upload ??= this.startUpload()).open() : undefined;
    const parcel = { service: course.service, version: leg.version, request, body };
    this.call = leg.upstream.send(parcel, this);
    this.wind();
  }

  private startUpload(): Upload {
    const { terms } = this.course;
    return new Upload(this.caller, {
      maxBytes: terms && this.request.kind === "plain" ? terms.maxBodyBytes : Infinity,
      replayBytes: this.limits.replayBytes,
      onProgress: () => this.wind(),
      onTooLarge: () => this.refuse("largeBody"),
    });
  }

  private mayRepeat(): boolean {
    return (
      this.course.terms !== undefined &&
      !this.course.terms.isSentOnce &&
      IDEMPOTENT.has(this.request.method) &&
      (this.upload?.isReplayable ?? true) &&
      this.losses + 1 < this.limits.deliveries
    );
  }

  private noteLoss(): void {
    this.losses += 1;
    this.lost = this.leg;
  }

  private isGrpcFault(fields: Fields): boolean {
    return this.request.kind === "grpc" && tellsOfGrpcFault(fields);
  }

  /** Gives whoever is waited for now their full time. */
  private wind(): void {
    const { terms } = this.course;
    if (!terms || !this.call) return;
    const { bodyStallMs, readStallMs, quietMs } = this.limits;
    const isPlain = this.request.kind === "plain";
    if (this.isBlocked) this.deadline.set(isPlain ? readStallMs : quietMs);
    else if (this.upload?.isAwaitingClient) this.deadline.set(isPlain ? bodyStallMs : quietMs);
    else this.deadline.set(this.stage === "asking" ? terms.timeoutMs : quietMs);
  }

  private expire(): void {
    const isLate = this.stage === "asking" && !this.upload?.isAwaitingClient;
    this.refuse(isLate ? "late" : "stalled");
  }

  /** Once an answer has begun, all that is left is to break it off. */
  private refuse(refusal: Refusal): void {
    const { stage } = this;
    this.finish(this.isError || REFUSALS[refusal].status >= 500);
    if (stage === "asking") this.caller.refuse(refusal);
    else if (stage !== "over") this.caller.abort();
  }

  private hangUp(): void {
    this.call?.close();
    this.call = undefined;
    this.upload?.detach();
  }

  private finish(isError: boolean): void {
    if (this.stage === "over") return;
    this.stage = "over";
    this.deadline.clear();
    this.stopHolding?.();
    this.hangUp();
    this.upload?.close();
    this.course.finish?.(isError);
  }
}
