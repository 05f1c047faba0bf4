// Whether a new version fails more of its requests than the others do.
import type { Tally } from "../ingress/orders.ts";

/** By so much the new version's rate may be higher. */
const TOLERANCE = 0.01;
/** In standard deviations, so that chance alone seldom ends a deploy. */
const CERTAINTY = 3;
const LEAST_ERRORS = 2;

const NOTHING: Tally = { requests: 0, errors: 0 };

/** Adds up what ingress nodes have counted since it first heard from each. */
export class ErrorWatch {
  private readonly version: string;
  /** By node and version. */
  private readonly last = new Map<string, Map<string, Tally>>();
  private own = NOTHING;
  private others = NOTHING;
  /** The others' before the deploy, for when they have no traffic during it. */
  private earlier = NOTHING;

  constructor(version: string) {
    this.version = version;
  }

  take(node: string, tallies: Record<string, Tally>): void {
    const last = this.last.get(node);
    this.last.set(node, new Map(Object.entries(tallies)));
    for (const [version, now] of Object.entries(tallies)) {
      const before = last?.get(version) ?? NOTHING;
      // A node that has restarted counts from 0 again.
      const added = now.requests < before.requests ? now : sum(now, before, -1);
      if (version === this.version) this.own = last ? sum(this.own, added) : this.own;
      else if (last) this.others = sum(this.others, added);
      else this.earlier = sum(this.earlier, added);
    }
  }

  /** So that a quiet step does not dilute the next. */
  beginStep(): void {
    this.own = NOTHING;
  }

  /** Why the deploy must be taken back. */
  get alarm(): string | undefined {
    const { requests, errors } = this.own;
    const usual = rateOf(this.others.requests > 0 ? this.others : this.earlier);
    const allowed = Math.min(1, usual + TOLERANCE);
    const bound = requests * allowed + CERTAINTY * Math.sqrt(requests * allowed * (1 - allowed));
    if (errors < LEAST_ERRORS || errors <= bound) return undefined;
    return (
      `the error rate rose: ${this.version} failed ${errors} of ${requests} requests, ` +
      `and the other versions ${(usual * 100).toFixed(1)}% of theirs`
    );
  }
}

function sum(one: Tally, other: Tally, sign = 1): Tally {
  return {
    requests: one.requests + sign * other.requests,
    errors: one.errors + sign * other.errors,
  };
}

function rateOf({ requests, errors }: Tally): number {
  return requests === 0 ? 0 : errors / requests;
}
