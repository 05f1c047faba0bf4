import { debtOf, idOf, type Ledger } from "../run/handlers/ledger.ts";
import type { Reaction } from "./model.ts";

/** Turns what recorded claims notify into debts, in the same ledger that runs use. */
export class Debts {
  readonly reactions: readonly Reaction[];
  private readonly ledger: Ledger;
  private readonly isLive: (id: string) => boolean;

  /** In a run, a handler that the TaskBook still has is live, and runs as it is written now. */
  constructor(
    ledger: Ledger,
    reactions: readonly Reaction[],
    isLive: (id: string) => boolean = () => false,
  ) {
    this.ledger = ledger;
    this.reactions = reactions;
    this.isLive = isLive;
    for (const id of recordedIn(ledger)) if (isLive(id)) this.leaveToRun(id);
  }

  owe(notified: readonly string[]): void {
    const hearers = this.reactions.filter(({ hears }) => hears.some((id) => notified.includes(id)));
    const ids = [...hearers.map(({ id }) => id), ...notified.filter(this.isLive)];
    this.ledger.add(ids.map((id) => (this.isLive(id) ? id : recordedDebt(id))));
  }

  owed(): Reaction[] {
    return this.reactions.filter(({ id }) => this.ledger.get(recordedDebt(id)));
  }

  /** Those that anything is owed to, by repair or by a run. */
  outstanding(): Reaction[] {
    return this.reactions.filter((it) => this.isOwedByRun(it) || this.owed().includes(it));
  }

  /** Whether a run that failed owes it too, and may have left its work half done. */
  isOwedByRun({ id }: Reaction): boolean {
    return this.ledger.get(id) !== undefined;
  }

  settle(id: string): void {
    this.ledger.remove([recordedDebt(id)]);
  }

  /** Does `work` so that, if it is cut off, only a run does it again. */
  async atMostOnce<Result>(
    id: string,
    work: () => Promise<Result>,
    isCutOff: (result: Result) => boolean,
  ): Promise<Result> {
    this.leaveToRun(id);
    const result = await work();
    if (isCutOff(result)) return result;
    this.ledger.add([recordedDebt(id)]);
    this.ledger.remove([id]);
    return result;
  }

  leaveToRun(id: string): void {
    this.ledger.add([id], { notifiedAt: 0 });
    this.settle(id);
  }
}

/** The ids of the reactions that a ledger owes. */
export function recordedIn(ledger: Ledger): string[] {
  return ledger.ids().flatMap((id) => {
    const debt = debtOf(id);
    return debt.kind === "recorded" ? [debt.id] : [];
  });
}

function recordedDebt(id: string): string {
  return idOf({ kind: "recorded", id });
}
