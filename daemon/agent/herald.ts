import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { asProblem } from "../../apis/problem.ts";
import { Notifier, pause } from "../../apis/waiting.ts";
import type { Connection } from "../../client/connection.ts";
import type { News } from "../../engine/drift/news.ts";
import type { Log } from "../log.ts";

/** Past this, the oldest is dropped. It is still in the daemon's log. */
const MOST_WAITING = 500;
const RETRY_PAUSE_MS = 1000;
const IDLE_CHECK_MS = 3_600_000;

/** Raises a node's Events, in order, as soon as the cluster can take them. */
export class Herald {
  private readonly connection: Connection;
  private readonly log: Log;
  private readonly added = new Notifier();
  private waiting: News[] = [];

  constructor(connection: Connection, log: Log) {
    this.connection = connection;
    this.log = log;
  }

  raise(news: News): void {
    this.log.info({ type: news.type, taskBook: news.taskBook }, news.summary);
    const data = { ...news.data, at: new Date().toISOString() };
    this.waiting = [...this.waiting, { ...news, data }].slice(-MOST_WAITING);
    this.added.notify();
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.added.until(() => this.waiting.length > 0, IDLE_CHECK_MS, signal);
      const [news] = this.waiting;
      if (!news) continue;
      if (await this.deliver(news)) this.waiting = this.waiting.filter((it) => it !== news);
      else await pause(RETRY_PAUSE_MS, signal);
    }
  }

  /** Returns false if it is worth another try. */
  private async deliver(news: News): Promise<boolean> {
    try {
      await this.connection.call(Agents.method.raise, { ...news, data: JSON.stringify(news.data) });
      return true;
    } catch (error) {
      return asProblem(error).isBadInput;
    }
  }
}
