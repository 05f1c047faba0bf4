import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { asProblem } from "../../apis/problem.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { fromPlain } from "../../apis/values/plain.ts";
import { Notifier, pause } from "../../apis/waiting.ts";
import type { Connection } from "../../client/connection.ts";
import type { Log } from "../log.ts";
import { Outbox, type Letter } from "./outbox.ts";

/** Past this, the oldest repeat is dropped, or else the oldest of all. */
const MOST_WAITING = 1000;
const RETRY_PAUSE_MS = 500;
const IDLE_CHECK_MS = 3_600_000;

export type Tidings = Omit<Letter, "sender" | "number">;

export interface HeraldParts {
  folder: string;
  connection: Pick<Connection, "call">;
  log: Log;
  mostWaiting?: number;
}

/** Raises a node's Events, in order and each once, as soon as the cluster can take them. */
export class Herald {
  private readonly parts: HeraldParts;
  private readonly outbox: Outbox;
  private readonly added = new Notifier();
  private queue: Promise<void> = Promise.resolve();

  constructor(parts: HeraldParts) {
    this.parts = parts;
    this.outbox = new Outbox(parts.folder, parts.log);
  }

  /**
   * Resolves once the news is on the disk. `commit`, which must not fail, is called just before. Who
   * stores the letter there, along with the change that it tells of, can `resume` it after a crash.
   */
  raise(tidings: Tidings, commit?: (letter: Letter) => Promise<void>): Promise<void> {
    const { type, taskBook, beacon, summary, isRepeat } = tidings;
    this.parts.log[isRepeat ? "debug" : "info"]({ type, taskBook, beacon }, summary);
    const data = { ...tidings.data, at: new Date().toISOString() };
    return this.inTurn(async () => {
      const letter = { ...tidings, data, ...this.outbox.nextStamp() };
      await commit?.(letter);
      await this.post(letter);
    });
  }

  /** Posts a letter unless it has been. It must come before all that this daemon raises. */
  resume(letter: Letter): Promise<void> {
    return this.inTurn(async () => {
      if (!this.outbox.hasHad(letter)) await this.post(letter);
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const { letters } = this.outbox;
    while (!signal.aborted) {
      await this.added.until(() => letters.length > 0, IDLE_CHECK_MS, signal);
      const [letter] = letters;
      if (!letter) continue;
      if (await this.deliver(letter)) await this.outbox.remove(letter, { isDelivered: true });
      else await pause(RETRY_PAUSE_MS, signal);
    }
    await this.queue;
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    return (this.queue = this.queue.then(work));
  }

  private async post(letter: Letter): Promise<void> {
    const { log, mostWaiting = MOST_WAITING } = this.parts;
    const { letters } = this.outbox;
    const surplus =
      letters.length < mostWaiting ? undefined : (letters.find((it) => it.isRepeat) ?? letters[0]);
    if (surplus) {
      const level = surplus.isRepeat ? "debug" : "warn";
      log[level]({ summary: surplus.summary }, "too many Events are waiting, so one is dropped");
      await this.outbox.remove(surplus, { isDelivered: false });
    }
    await this.outbox.add(letter);
    this.added.notify();
  }

  /** Returns false if it is worth another try. */
  private async deliver(letter: Letter): Promise<boolean> {
    const { connection, log } = this.parts;
    try {
      const data = encodeValue(fromPlain(letter.data));
      await connection.call(Agents.method.raise, { ...letter, data });
      return true;
    } catch (error) {
      const { isBadInput, message: reason } = asProblem(error);
      if (isBadInput) log.warn({ summary: letter.summary, reason }, "an Event was refused");
      return isBadInput;
    }
  }
}
