import { LONGEST_ABSENCE_MS } from "../../apis/pleas.ts";
import type { Intent } from "../journal/journal.ts";
import type { Restart } from "../module/host.ts";
import { ask } from "./fleet/asking.ts";
import type { RunState } from "./state.ts";
import type { Turn } from "./turn.ts";

type Action = Intent & { type: "action" };

/** What one step puts in the journal, and what it had put there if the run was cut off in it. */
export class StepEntries {
  private readonly run: RunState;
  private readonly label: string;
  private readonly position: readonly number[];
  private action: Action | undefined;
  private wasMoving = false;
  private isChanging = false;

  constructor(run: RunState, { label, place }: Turn) {
    this.run = run;
    this.label = label;
    this.position = place.position;
  }

  /** What its action kept before the restart that the run has now come back from. */
  get keepsake(): string | undefined {
    return this.action?.keepsake;
  }

  /** Only what changes the host may leave a command to the next daemon. A query would run it again. */
  get handoverKey(): string | undefined {
    const { job, transcript } = this.run;
    const isAllowed = this.isChanging && transcript.isKept;
    return isAllowed ? `${job.journalKey ?? job.run} ${this.label}` : undefined;
  }

  /** As the step is begun in earnest, and not replayed. */
  open(): void {
    const cutOff = this.run.journal.takeCutOff(this.label, this.position);
    this.action = cutOff?.type === "action" ? cutOff : undefined;
    this.wasMoving = cutOff?.type === "moves";
    this.isChanging = cutOff !== undefined && cutOff.type !== "query";
  }

  /** Whether it was cut off while changing resources. Only its first try is told so. */
  takeWasMoving(): boolean {
    const { wasMoving } = this;
    this.wasMoving = false;
    return wasMoving;
  }

  record(intent: Intent): void {
    const { journal, tally } = this.run;
    journal.record(tally.steps, this.label, intent);
    if (intent.type === "action") this.action = intent;
    this.isChanging ||= intent.type !== "query";
  }

  async prepareForRestart({ keepsake, withinMs }: Restart): Promise<boolean> {
    const { run, action } = this;
    if (!action || !run.transcript.isKept) return false;
    // First, since a daemon that is stopping already may not get its answer.
    this.record({ ...action, keepsake });
    await ask(run, { kind: "away", withinMs: Math.min(withinMs, LONGEST_ABSENCE_MS) });
    return true;
  }

  /** Until the journal says that an action has ended, a kill leaves its outcome unknown. */
  endAction(): void {
    if (this.action && this.run.transcript.isKept) this.record({ type: "query" });
    this.action = undefined;
  }
}
