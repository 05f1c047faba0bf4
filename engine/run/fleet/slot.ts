import { plead, type Patience } from "../../coordinator.ts";
import type { ReadOptions } from "../options.ts";

/** A node's leave to be disrupted. It is asked for before the first change, and kept to the end. */
export class Slot {
  private readonly options: ReadOptions;
  private isTaken = false;

  constructor(options: ReadOptions) {
    this.options = options;
  }

  /** Returns whether it had to be asked for, in which time the host may have changed. */
  async take(patience: Pick<Patience, "timeoutMs" | "onWaiting">): Promise<boolean> {
    const { coordinator, signal, stopping } = this.options;
    if (this.isTaken || !coordinator) return false;
    const { isNeedless } = await plead(
      coordinator,
      { kind: "slot" },
      { ...patience, signal, stopping },
    );
    this.isTaken = true;
    return !isNeedless;
  }
}
