import { Notifier, pause } from "../../../apis/waiting.ts";
import type { Sighting } from "../../../engine/beacons/findings.ts";
import type { Posting } from "../../beacons/postings.ts";
import type { BeaconStanding } from "../../state/records.ts";
import type { Herald } from "../herald.ts";
import type { Letter } from "../outbox.ts";
import { stuckSighting, type Examiner } from "./examiner.ts";
import { Mends } from "./mends.ts";
import type { Shelf } from "./shelf.ts";
import { judge, standingOf, type Memory, type Verdict } from "./verdicts.ts";

/** A file is read once it has been left alone this long, so that one save is one change. */
const QUIET_MS = 50;
const LONGEST_SETTLING_MS = 1000;
/** However often a file changes, a watch on it does not spin. */
const SHORTEST_REST_MS = 50;
/** A first check that takes longer than this does not keep the Beacon from being ready. */
const FIRST_CHECK_MS = 2000;

/** With the letter that told of it, in case the daemon died before posting that. */
export interface Kept {
  memory: Memory;
  letter?: Letter;
}

export interface Orders {
  posting: Posting;
  inputs: string;
}

export interface SentryParts {
  examiner: Examiner;
  herald: Herald;
  shelf: Shelf<Kept>;
  /** Its standing or its posts may have changed. */
  onChange(): void;
}

/** Runs one Beacon on this node. */
export class Sentry {
  readonly mends = new Mends();
  /** The paths at which a change calls for another look. */
  posts: string[] = [];
  private readonly parts: SentryParts;
  private readonly woken = new Notifier();
  private orders: Orders;
  private verdict: Verdict;
  /** The generation that it has got going with. */
  private generation: number | undefined;
  private look = new AbortController();
  private stirrings = 0;
  private isDismissed = false;

  constructor(orders: Orders, memory: Memory | undefined, parts: SentryParts) {
    this.orders = orders;
    this.verdict = { memory: memory ?? {}, streak: 0 };
    this.generation = memory && orders.posting.generation;
    this.mends.root = memory?.baseline?.root;
    this.parts = parts;
  }

  get standing(): BeaconStanding | undefined {
    const { generation, verdict } = this;
    return generation === undefined ? undefined : standingOf(verdict.memory, generation);
  }

  obey(orders: Orders): void {
    const isSame = JSON.stringify(orders.posting) === JSON.stringify(this.orders.posting);
    if (isSame && orders.inputs === this.orders.inputs) return;
    this.orders = orders;
    if (!isSame) this.look.abort();
    this.stir();
  }

  stir(): void {
    this.stirrings += 1;
    this.woken.notify();
  }

  dismiss(): void {
    this.isDismissed = true;
    this.look.abort();
    this.stir();
  }

  async run(signal: AbortSignal): Promise<void> {
    const isOver = (): boolean => signal.aborted || this.isDismissed;
    while (!isOver()) {
      const { stirrings } = this;
      const dueAt = performance.now() + this.orders.posting.everyMs;
      await this.makeRound(signal);
      await pause(SHORTEST_REST_MS, signal);
      const isStirred = (): boolean => this.stirrings !== stirrings;
      await this.woken.until(isStirred, Math.max(0, dueAt - performance.now()), signal);
      if (isStirred()) await this.settle(signal);
    }
    if (this.isDismissed) await this.parts.shelf.write(this.orders.posting.uuid, undefined);
  }

  private async settle(signal: AbortSignal): Promise<void> {
    const giveUpAt = performance.now() + LONGEST_SETTLING_MS;
    for (let seen = -1; seen !== this.stirrings && performance.now() < giveUpAt;) {
      seen = this.stirrings;
      await pause(QUIET_MS, signal);
    }
  }

  private async makeRound(stopping: AbortSignal): Promise<void> {
    const { posting, inputs } = this.orders;
    const { uuid, beacon, timeoutMs, isWatch } = posting;
    const { signal: cancel } = (this.look = new AbortController());
    const { mends, settle } = this.mends.account();
    const request = { beacon, inputs, timeoutMs, mends, baseline: this.verdict.memory.baseline };
    let slow: NodeJS.Timeout | undefined;
    const outcome = await this.parts.examiner.look(uuid, request, cancel, () => {
      if (!isWatch) slow ??= setTimeout(() => this.noteStart(posting), FIRST_CHECK_MS);
    });
    clearTimeout(slow);
    // A check that tend itself has ended says nothing about the host.
    if (stopping.aborted || cancel.aborted) return;

    // Waiting on a path in a hung mount would hang the lookout, which all watches share.
    if (outcome === "stuck") this.posts = [];
    const sighting = outcome === "stuck" ? stuckSighting(isWatch, timeoutMs) : outcome;
    if (sighting.kind === "watched" && !settle()) return;
    await this.conclude(posting, sighting);
    this.generation = posting.generation;
    this.parts.onChange();
  }

  /** What an earlier generation was broken by says nothing of this one. */
  private noteStart({ generation }: Posting): void {
    if (this.generation === generation) return;
    const { memory, streak } = this.verdict;
    this.verdict = { memory: { ...memory, broken: undefined }, streak };
    this.generation = generation;
    this.parts.onChange();
  }

  private async conclude(posting: Posting, sighting: Sighting): Promise<void> {
    const { herald, shelf } = this.parts;
    if (sighting.kind !== "broken") this.posts = sighting.kind === "watched" ? sighting.posts : [];
    const verdict = judge(posting, this.verdict, sighting, new Date().toISOString());
    const { memory, news } = verdict;
    const isChanged = memory !== this.verdict.memory;
    const keep = (letter?: Letter): Promise<void> => shelf.write(posting.uuid, { memory, letter });
    this.mends.root = memory.baseline?.root;
    if (news) await herald.raise(news, isChanged ? keep : undefined);
    else if (isChanged) await keep();
    this.verdict = verdict;
  }
}
