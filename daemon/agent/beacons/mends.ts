import { isWithin } from "../../../engine/beacons/changes.ts";
import type { Mend } from "../../../engine/beacons/findings.ts";

/** A write that is never said to be over, because its thread was ended, holds up no watch for good. */
const LONGEST_WRITE_MS = 60_000;
const MOST_KEPT = 10_000;

/** The repairs under one watched path that the watch has yet to account for. */
export class Mends {
  /** Where the watched path leads. */
  root: string | undefined;
  private readonly underWay = new Map<string, number>();
  private readonly done: Mend[] = [];
  private begun = 0;

  get isUnderWay(): boolean {
    for (const [path, since] of this.underWay) {
      if (performance.now() - since > LONGEST_WRITE_MS) this.underWay.delete(path);
    }
    return this.underWay.size > 0;
  }

  /** Returns whether the path is this watch's concern. */
  begin(path: string): boolean {
    if (this.root === undefined || !isWithin(path, this.root)) return false;
    this.underWay.set(path, performance.now());
    this.begun += 1;
    return true;
  }

  end(mend: Mend): boolean {
    if (!this.underWay.delete(mend.path)) return false;
    if (this.done.length < MOST_KEPT) this.done.push(mend);
    return true;
  }

  /** For a look that starts now. If a repair overlaps it, it cannot be trusted, and `settle` says so. */
  account(): { mends: Mend[]; settle: () => boolean } {
    const { begun, isUnderWay } = this;
    const mends = [...this.done];
    const settle = (): boolean => {
      if (isUnderWay || begun !== this.begun) return false;
      this.done.splice(0, mends.length);
      return true;
    };
    return { mends, settle };
  }
}
