import { Wildcard } from "../../../apis/manifests/wildcards.ts";
import { Problem, type ProblemData } from "../../../apis/problem.ts";
import { handlerOutOfOrder } from "../../compile/handlers.ts";
import type { Handler, Settings, Step } from "../../compile/model.ts";
import type { CompiledTaskBook } from "../../compile/taskbook.ts";
import type { Place } from "../place.ts";
import type { Globals } from "../scope.ts";
import { debtOf, idOf, type Broadcast, type Debt, type Ledger } from "./ledger.ts";
import { Roster } from "./roster.ts";

/** Turns notifications into debts to handlers. */
export class Handlers {
  readonly ledger: Ledger;
  readonly roster: Roster;
  /** Those that the flush under way has started, which it is too late to notify. */
  readonly started = new Set<string>();
  /** The debts of the groups with `validate` that this run has reached. */
  readonly validations = new Map<string, { step: Step; place: Place }>();
  /** The lineages of the includes and loops that this run has passed over. */
  readonly skipped = new Set<string>();
  private readonly book: CompiledTaskBook;
  /** For each broadcast, how many handlers of the roster have had the chance to hear it. */
  private readonly offered = new Map<string, { count: number; notifiedAt: number }>();
  /** The names that this run's steps notified, and no handler has answered to. */
  private readonly unheard = new Set<string>();

  constructor(book: CompiledTaskBook, globals: Globals, ledger: Ledger) {
    this.book = book;
    this.ledger = ledger;
    this.roster = new Roster(book.handlers, globals);
    ledger.remove(ledger.ids().filter((id) => !this.canBePaid(debtOf(id))));
  }

  /** The debts that a step's rendered `notify` stands for. */
  resolve(notify: unknown, place: Place): string[] {
    return ((notify as Settings["notify"]) ?? []).flatMap((name) => {
      const { handlerNames, includedFiles } = this.book.library;
      const isTopic = handlerNames.topics.mayHave(name);
      const bound = this.roster.nearest(name, place);
      const broadcast = idOf({
        kind: "broadcast",
        name,
        isByName: !bound,
        isForIncluded: false,
        isAwaited: false,
      });
      if (bound && this.started.has(bound.id)) throw new Problem(handlerOutOfOrder(name));
      if (bound) return isTopic ? [bound.id, broadcast] : [bound.id];
      if (isTopic || (includedFiles.size > 0 && handlerNames.handlers.mayHave(name)))
        return [broadcast];
      throw new Problem(handlerNames.missing(name));
    });
  }

  /**
   * Passes broadcasts on to the handlers that have not had them. One stays owed for as long as a
   * file that is yet to be included might hear it. Use it with `whenReady`.
   */
  deliver(): void {
    const { ledger, roster } = this;
    for (const [id, broadcast] of [...ledger.broadcasts]) {
      const { notifiedAt = 0, doubt } = ledger.get(id) ?? {};
      const before = this.offered.get(id);
      const count = before?.notifiedAt === notifiedAt ? before.count : 0;
      const hearers = count < roster.byId.size ? roster.hearers(broadcast, count) : [];
      for (const hearer of hearers)
        ledger.add([hearer.bound.id], { notifiedAt, doubt: doubt ?? hearer.doubt });

      const isNew = !broadcast.isForIncluded;
      if (hearers.length > 0) this.unheard.delete(broadcast.name);
      else if (isNew && broadcast.isByName && notifiedAt > 0 && !doubt)
        this.unheard.add(broadcast.name);

      const isAwaited = (isNew ? broadcast.isByName : broadcast.isAwaited) && hearers.length === 0;
      const rest = idOf({ ...broadcast, isForIncluded: true, isAwaited });
      if (rest !== id && this.includedHearers(broadcast).length > 0)
        ledger.add([rest], { notifiedAt, doubt });
      if (rest !== id) ledger.remove([id]);
      this.offered.set(rest, { count: roster.byId.size, notifiedAt });
    }
  }

  /** After the last step: what is owed to an inclusion that has been edited goes to all its copies. */
  reassignOrphans(): void {
    const { ledger, roster } = this;
    for (const id of ledger.ids()) {
      const debt = debtOf(id);
      if (debt.kind !== "included" || roster.byId.has(id) || this.wasSkipped(debt.lineage))
        continue;
      const copies = roster.copiesOf(this.handlerOf(debt)).map((bound) => bound.id);
      ledger.add(copies, ledger.get(id));
      if (copies.length > 0) ledger.remove([id]);
    }
  }

  /** After the last handler: forgets what no later run could pay. */
  closeBooks({ isWhole }: { isWhole: boolean }): void {
    const isSpent = (id: string): boolean => {
      const debt = debtOf(id);
      if (debt.kind === "parked") return isSpent(debt.validation);
      if (debt.kind === "validation")
        return !this.validations.has(id) && !this.wasSkipped(debt.lineage);
      if (debt.kind !== "broadcast") return false;
      return this.skipped.size === 0 || (isWhole && !debt.isAwaited);
    };
    this.ledger.remove(this.ledger.ids().filter(isSpent));
  }

  complaint(): ProblemData | undefined {
    const [name] = this.unheard;
    if (name === undefined) return undefined;
    return {
      code: "StepFailed",
      at: this.book.library.handlerNames.whereNotified(name),
      message: `"${name}" was notified, but no file with such a handler was included`,
      remedy: 'Include that file whenever the step runs, or move the handler to "handlers".',
    };
  }

  private wasSkipped(lineage: string): boolean {
    const parts = lineage.split("/");
    return parts.some((_, index) => this.skipped.has(parts.slice(0, index + 1).join("/")));
  }

  private includedHearers({ name, isByName }: Broadcast): Handler[] {
    const files = [...this.book.library.includedFiles.values()];
    return files.flatMap(({ handlers }) =>
      handlers.filter((it) => mayBe(name, isByName ? [it.name, ...it.topics] : it.topics)),
    );
  }

  private handlerOf(debt: Debt & { kind: "own" | "included" }): Handler | undefined {
    const script = debt.kind === "own" ? this.book : this.book.library.includedFiles.get(debt.path);
    return script?.handlers.find(({ name }) => name === debt.name);
  }

  private canBePaid(debt: Debt): boolean {
    if (debt.kind === "validation" || debt.kind === "recorded") return true;
    if (debt.kind === "parked") return this.canBePaid(debtOf(debt.id));
    if (debt.kind !== "broadcast") return this.handlerOf(debt) !== undefined;
    const { handlers, topics } = this.book.library.handlerNames;
    return topics.mayHave(debt.name) || handlers.mayHave(debt.name);
  }
}

function mayBe(name: string, written: readonly string[]): boolean {
  return written.some((template) => new Wildcard(template).matches(name));
}
