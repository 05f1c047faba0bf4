import { Agents, type Notice } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { asProblem } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { Connection } from "../../client/connection.ts";
import type { Log } from "../log.ts";
import type { Description } from "./self-description.ts";

const FIRST_BACKOFF_MS = 50;
const LONGEST_BACKOFF_MS = 1000;
/** All nodes hear of a new pace at once. They dial anew within this time, times that pace. */
const STAGGER_MS = 2000;

/** `isFirst` is set after any time without a peer. */
type Listener = (notice: Notice, isFirst: boolean) => void;

/** A node's stream of notices, from whichever control peer answers. */
export class Attachment {
  isAttached = false;
  private readonly connection: Connection;
  private readonly log: Log;
  private backoffMs = FIRST_BACKOFF_MS;
  private lastReason = "";
  private wantedPace = 1;

  constructor(connection: Connection, log: Log) {
    this.connection = connection;
    this.log = log;
  }

  async keep(hello: () => Description, signal: AbortSignal, listener: Listener): Promise<void> {
    const { connection, log } = this;
    while (!signal.aborted) {
      try {
        const isMoving = await this.listen(hello, signal, listener);
        if (isMoving) continue;
      } catch (error) {
        const { message: reason, remedy } = asProblem(error);
        log[reason === this.lastReason ? "debug" : "warn"]({ reason, remedy }, "not attached");
        this.lastReason = reason;
      }
      this.isAttached = false;
      await pause(this.backoffMs * connection.pace * (0.5 + Math.random()), signal);
      this.backoffMs = Math.min(this.backoffMs * 2, LONGEST_BACKOFF_MS);
    }
  }

  /** Returns whether it broke off in order to dial at another pace. */
  private async listen(
    hello: () => Description,
    signal: AbortSignal,
    listener: Listener,
  ): Promise<boolean> {
    const { connection } = this;
    if (this.wantedPace !== connection.pace) await connection.adopt(this.wantedPace);
    const moving = new AbortController();
    const options = { signal: AbortSignal.any([signal, moving.signal]), patienceMs: 0 };
    let move: NodeJS.Timeout | undefined;
    try {
      for await (const notice of connection.stream(Agents.method.attach, hello, options)) {
        const isFirst = !this.isAttached;
        if (isFirst) this.log.info({}, "attached to a control peer");
        this.isAttached = true;
        this.lastReason = "";
        this.backoffMs = FIRST_BACKOFF_MS;
        listener(notice, isFirst);

        this.wantedPace = notice.pace || 1;
        if (this.wantedPace === connection.pace) continue;
        move ??= setTimeout(() => moving.abort(), Math.random() * STAGGER_MS * this.wantedPace);
      }
    } finally {
      clearTimeout(move);
    }
    return moving.signal.aborted;
  }
}
