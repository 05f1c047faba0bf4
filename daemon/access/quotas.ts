// How much each caller may ask of this peer.
import { LIMITS, MiB } from "../../apis/limits.ts";
import { Problem } from "../../apis/problem.ts";
import { formatSize } from "../../apis/schema/units.ts";
import { Allowance } from "./allowance.ts";

export const SMALL_MESSAGE_BYTES = MiB;
/** Of all the requests that one caller has open. */
const MOST_BYTES_AT_ONCE = 2 * LIMITS.messageBytes;

export interface Limits {
  callsPerSecond: number;
  openCalls: number;
}

/** One call's part of its caller's quota. */
export interface Share {
  /** Throws if the request, or all of the caller's together, has grown too large. */
  receive(bytes: number): void;
  release(): void;
}

export class Quotas {
  private readonly rates = new Allowance();
  private readonly usage = new Map<string, { calls: number; bytes: number }>();

  /** Throws if the caller has made too many calls lately, or has too many open. */
  take(caller: string, { callsPerSecond, openCalls }: Limits, mostBytes: number): Share {
    this.rates.spend(caller, { perSecond: callsPerSecond, burst: 2 * callsPerSecond });
    const usage = this.usage.get(caller) ?? { calls: 0, bytes: 0 };
    if (usage.calls >= openCalls) {
      throw throttled(`${caller} has ${openCalls} calls and streams open already`);
    }
    this.usage.set(caller, usage);
    usage.calls += 1;

    let own = 0;
    return {
      receive: (bytes) => {
        own += bytes;
        usage.bytes += bytes;
        if (own > mostBytes) {
          const message = `this request may hold at most ${formatSize(mostBytes)}B`;
          throw new Problem({ code: "LimitExceeded", message, remedy: "Send less at once." });
        }
        if (usage.bytes > MOST_BYTES_AT_ONCE) {
          throw throttled(`${caller} is sending over ${formatSize(MOST_BYTES_AT_ONCE)}B at once`);
        }
      },
      release: () => {
        usage.bytes -= own;
        usage.calls -= 1;
        if (usage.calls === 0) this.usage.delete(caller);
      },
    };
  }
}

function throttled(message: string): Problem {
  return new Problem({ code: "Throttled", message, remedy: "Let some end, and try again." });
}
