import { Problem } from "../../../apis/problem.ts";
import { handlerOutOfOrder } from "../../compile/handlers.ts";
import { whenReady } from "../../not-yet.ts";
import { Frame } from "../frame.ts";
import type { Outcome } from "../outcome.ts";
import { STAGES, type BoundHandler, type Place } from "../place.ts";
import type { Runner } from "../state.ts";
import type { Handlers } from "./handlers.ts";
import { Twins, type Performance } from "./twins.ts";

interface Call {
  id: string;
  /** Whether only an earlier run has notified it. */
  isOld: boolean;
}

/** Runs the handlers that are owed: each once, in order, with those that the earlier ones notify. */
export class Flush {
  private readonly runner: Runner;
  private readonly handlers: Handlers;
  /** Where `flushHandlers` stands. Undefined after the last step. */
  private readonly from: Place | undefined;
  private readonly twins: Twins;
  private readonly putOff = new Set<string>();

  constructor(runner: Runner, from?: Place) {
    this.runner = runner;
    this.handlers = runner.run.handlers;
    this.from = from;
    this.twins = new Twins(this.handlers.roster);
  }

  /** Returns the failure that ended it, if one did. */
  async run(): Promise<Outcome | undefined> {
    const { roster, started } = this.handlers;
    try {
      await this.deliver();
      // A handler may notify one that stands before it and has not run, or include more.
      for (let isBusy = true; isBusy;) {
        isBusy = false;
        for (const bound of roster.inOrder()) {
          if (!this.isDue(bound)) continue;
          const failure = await this.pay(bound);
          if (failure || this.runner.run.stop.isReached) return failure;
          isBusy = true;
        }
      }
      await this.runner.run.transcript.decide("flushed", () => undefined);
      return undefined;
    } finally {
      started.clear();
    }
  }

  private isDue({ id }: BoundHandler): boolean {
    const { transcript } = this.runner.run;
    if (transcript.isReplaying) return (transcript.peek("handler") as Call | undefined)?.id === id;
    return this.handlers.ledger.get(id) !== undefined && !this.putOff.has(id);
  }

  private async pay(bound: BoundHandler): Promise<Outcome | undefined> {
    const { ledger, started, roster } = this.handlers;
    const { transcript } = this.runner.run;
    const { notifiedAt, doubt = this.from?.doubt } = ledger.get(bound.id) ?? {};
    if (started.has(bound.id)) {
      throw new Problem({ ...handlerOutOfOrder(bound.handler.name), at: bound.handler.step.at });
    }
    started.add(bound.id);

    const wasReplaying = transcript.isReplaying;
    const twin = wasReplaying ? undefined : await whenReady(() => this.twins.find(bound));
    if (twin && (twin.doubt === undefined || doubt !== undefined)) {
      this.notifyLike(twin, bound);
      ledger.remove([bound.id]);
      return undefined;
    }

    const call: Call = { id: bound.id, isOld: notifiedAt === 0 };
    const { isOld } = await transcript.decide("handler", () => call);
    const lookups = new Set<string>();
    const frame = new Frame(bound.place.frame, new Map(), { onLookup: (it) => lookups.add(it) });
    const place = { ...this.placeOf(bound), frame, doubt };
    const [startedAt, known] = [ledger.clock, roster.byId.size];
    const failure = await this.runner.runSteps([bound.handler.step], place);
    // What an earlier run left may fail for a reason that the steps still to come put right.
    if (failure && this.from && isOld) {
      this.runner.run.tally.remark(failure.report, "owed by an earlier run, and tried again last");
      this.putOff.add(bound.id);
      return undefined;
    }
    if (failure) return failure;

    // A replay has not looked anything up, so it cannot say which copies would do the same.
    if (!wasReplaying) await whenReady(() => this.twins.note({ bound, startedAt, doubt }, lookups));
    ledger.remove([bound.id]);
    if (ledger.clock > startedAt || roster.byId.size > known) await this.deliver();
    return undefined;
  }

  /** A handler keeps its own variables, and is as far on in the run as the flush is. */
  private placeOf({ id, number, place }: BoundHandler): Place {
    const { deadline, position = [STAGES.end], seats = [], isGuarded = false } = this.from ?? {};
    const round = this.from ? this.from.path + this.from.round : "";
    return {
      ...place,
      deadline,
      seats,
      isGuarded,
      round,
      position: [...position, number],
      path: id,
    };
  }

  /** The twin notified its own inclusion's handlers, and this copy would have notified its own. */
  private notifyLike({ bound: twin, startedAt }: Performance, bound: BoundHandler): void {
    const { ledger } = this.handlers;
    for (const theirs of twin.place.handlers
      .slice(0, -1)
      .flatMap((it) => [...it.byName.values()])) {
      const entry = ledger.get(theirs.id);
      if (!entry || entry.notifiedAt <= startedAt) continue;
      const lists = bound.place.handlers.map(({ byName }) => byName.get(theirs.handler.name));
      const ours = lists.find((it) => it?.handler === theirs.handler);
      if (ours) ledger.add([ours.id], entry);
    }
  }

  private deliver(): Promise<void> {
    return whenReady(() => this.handlers.deliver());
  }
}
