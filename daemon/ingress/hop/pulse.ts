import type { Line } from "../http2/line.ts";
import type { Limits } from "../limits.ts";

/** An idle line is pinged too, so that the next POST is not the first to find the node gone. */
const IDLE_BEATS = 5;
/** For a ping to come back, or a line to open. */
const PATIENT_BEATS = 4;

/**
 * Notices when the node at the end of a line falls silent, as after a power cut. It counts beats
 * and not time, so that a stall of this thread is not blamed on the other node.
 */
export class Pulse {
  private readonly line: Line;
  private readonly limits: Limits;
  private readonly onChange: (isHeard: boolean) => void;
  private readonly timer: NodeJS.Timeout;
  private bytesRead = 0;
  private quietBeats = 0;
  /** Those of the quiet beats in which something was due. */
  private missedBeats = 0;
  private isPinging = false;

  constructor(line: Line, limits: Limits, onChange: Pulse["onChange"]) {
    this.line = line;
    this.limits = limits;
    this.onChange = onChange;
    this.timer = setInterval(() => this.beat(), limits.beatMs).unref();
  }

  private beat(): void {
    const { line } = this;
    if (line.state === "closed") return clearInterval(this.timer);
    if (line.socket.bytesRead > this.bytesRead) return this.hear();

    this.quietBeats += 1;
    if (this.quietBeats * this.limits.beatMs >= this.limits.deadNodeMs) return line.destroy();
    if (line.state === "opening" || this.isPinging) this.miss();
    else if (this.quietBeats >= IDLE_BEATS || this.isAnswerDue()) this.ping();
  }

  private hear(): void {
    const { line } = this;
    this.bytesRead = line.socket.bytesRead;
    this.quietBeats = this.missedBeats = 0;
    if (!line.isSilent) return;
    line.isSilent = false;
    if (line.state === "open") this.onChange(true);
  }

  /** Requests that were sent stay on the line unless they find a better: the node may only be busy. */
  private miss(): void {
    const { line } = this;
    if (++this.missedBeats < PATIENT_BEATS) return;
    const isNews = !line.isSilent;
    line.isSilent = true;
    if (isNews) this.onChange(false);
    if (line.state === "opening") line.strandAll();
    else for (const passenger of [...line.passengers]) passenger.doubt();
  }

  private isAnswerDue(): boolean {
    for (const passenger of this.line.passengers) if (passenger.isUnanswered()) return true;
    return false;
  }

  private ping(): void {
    const { session } = this.line;
    if (session.closed || session.destroyed) return;
    this.isPinging = true;
    session.ping(() => (this.isPinging = false));
  }
}
