import { randomUUID } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { digestOf } from "../../apis/digest.ts";
import { Problem } from "../../apis/problem.ts";
import type { Guard, Operation } from "../store/store.ts";
import { ONLY } from "./cache.ts";
import { commitChangeSet } from "./change-set.ts";
import { parseRecord, RECEIPTS, serializeRecord } from "./records.ts";
import type { State } from "./state.ts";
import type { World } from "./world.ts";

const CONTENTION_TIMEOUT_MS = 30_000;
/** How long a peer that has asked for a turn is waited for. It may have died. */
const TURN_MS = 2000;
const MAX_WAITING = 1000;

/** What a request would write, and what it is answered once that is committed. */
export interface Proposal<Answer> {
  operations: Operation[];
  answer: Answer;
  guards?: Guard[];
  beside?: Operation[];
}

/** Turns requests into change sets, one at a time, each taking effect once however often sent. */
export class Writer {
  private readonly state: State;
  private queue: Promise<unknown> = Promise.resolve();
  private waiting = 0;
  private readonly id = randomUUID();

  constructor(state: State) {
    this.state = state;
  }

  /** `propose` is asked again whenever another peer's set got in first. */
  async write<Answer extends object>(
    requestId: string,
    propose: (world: World) => Promise<Proposal<Answer>>,
  ): Promise<Answer> {
    if (this.waiting >= MAX_WAITING) throw busy();
    const giveUpAt = performance.now() + CONTENTION_TIMEOUT_MS;
    const receiptKey = requestId === "" ? undefined : RECEIPTS + digestOf(requestId);
    this.waiting += 1;
    try {
      await this.state.sync();
      const written = this.queue.then(() => this.contend(receiptKey, propose, giveUpAt));
      this.queue = written.catch(() => undefined);
      return await written;
    } finally {
      this.waiting -= 1;
    }
  }

  private async contend<Answer extends object>(
    receiptKey: string | undefined,
    propose: (world: World) => Promise<Proposal<Answer>>,
    giveUpAt: number,
  ): Promise<Answer> {
    const { state } = this;
    const { turn } = state.cache;
    while (performance.now() < giveUpAt) {
      await this.letOthersGoFirst();
      const receipt = receiptKey === undefined ? undefined : await state.store.get(receiptKey);
      if (receipt) {
        await state.catchUp(receipt.modRevision);
        return parseRecord(gunzipSync(receipt.value));
      }

      const head = state.cache.head.unchanged(ONLY);
      const { operations, answer, guards = [], beside = [] } = await propose(state.world);
      if (operations.length === 0) return answer;
      beside.push(turn.remove(ONLY));
      if (receiptKey !== undefined) {
        guards.push({ key: receiptKey, createRevision: 0 });
        beside.push({ kind: "put", key: receiptKey, value: gzipSync(serializeRecord(answer)) });
      }
      if (await commitChangeSet(state, { guards: [head, ...guards], operations, beside })) {
        return answer;
      }
      await state.commit({ guards: [], operations: [turn.put(ONLY, { writer: this.id })] });
    }
    throw busy();
  }

  /**
   * Without turns, a peer that writes without pause would always beat one that hears of its writes
   * a moment late. Turns are only a courtesy: the head's compare-and-swap is what keeps order.
   */
  private async letOthersGoFirst(): Promise<void> {
    const { turn } = this.state.cache;
    const isFree = (): boolean => (turn.get(ONLY)?.writer ?? this.id) === this.id;
    this.state.throwIfCutOff();
    await this.state.until(isFree, TURN_MS);
  }
}

function busy(): Problem {
  return new Problem({
    code: "Conflict",
    message: "the cluster is too busy with other writes; nothing was changed",
    remedy: "Try again, and put many objects in one apply rather than in many.",
  });
}
