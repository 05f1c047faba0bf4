import type { Plea, Reply } from "../../apis/pleas.ts";

const RETRY_PAUSE_MS = 500;

/** The disruption slot of one TaskBook's repairs. It is only tried for, so files are mended meanwhile. */
export class RepairSlot {
  private readonly ask: (plea: Plea) => Promise<Reply> | undefined;
  private readonly tryAgain: () => void;
  private timer: NodeJS.Timeout | undefined;
  /** An earlier daemon may have left it taken. */
  private mayBeHeld = true;

  /** `ask` gives nothing where there is no cluster. */
  constructor(ask: (plea: Plea) => Promise<Reply> | undefined, tryAgain: () => void) {
    this.ask = ask;
    this.tryAgain = tryAgain;
  }

  take(): Promise<boolean> {
    this.mayBeHeld = true;
    return this.isGranted({ kind: "slot" });
  }

  async free(): Promise<void> {
    if (this.mayBeHeld) this.mayBeHeld = !(await this.isGranted({ kind: "unslot" }));
  }

  close(): void {
    clearTimeout(this.timer);
  }

  private async isGranted(plea: Plea): Promise<boolean> {
    const reply = await this.ask(plea);
    if (!reply || "answer" in reply) return true;
    clearTimeout(this.timer);
    this.timer = setTimeout(this.tryAgain, RETRY_PAUSE_MS);
    return false;
  }
}
