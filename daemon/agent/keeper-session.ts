// The engine thread's side of drift repair: one request that lasts until it is aborted.
import { once } from "node:events";
import { asProblem } from "../../apis/problem.ts";
import type { KeeperOptions } from "../../engine/drift/book-keeper.ts";
import { Keeper } from "../../engine/drift/keeper.ts";
import type { EngineSettings } from "../../engine/ownership/estate.ts";
import type { ReadOptions } from "../../engine/run/options.ts";
import type { KeeperMessage, OrdersMessage } from "./engine-messages.ts";

export class KeeperSession {
  private readonly keeper: Keeper;
  private readonly signal: AbortSignal;
  private readonly send: (message: KeeperMessage) => void;

  constructor(
    settings: EngineSettings,
    options: ReadOptions & Pick<KeeperOptions, "askFor">,
    send: (message: KeeperMessage) => void,
  ) {
    this.signal = options.signal;
    this.send = send;
    this.keeper = new Keeper(settings, {
      ...options,
      onNews: (news) => send({ about: "news", news }),
      onPause: (resource, until) => send({ about: "pause", resource, until }),
      onTrouble: (error) => this.complain(error),
    });
  }

  async run(): Promise<undefined> {
    this.send({ about: "listening" });
    await once(this.signal, "abort");
    await this.keeper.close();
    return undefined;
  }

  async obey({ number, orders }: OrdersMessage): Promise<void> {
    const departures = await this.keeper
      .obey(orders)
      .catch((error: unknown) => this.complain(error));
    this.send({ about: "obeyed", number, departures: departures ?? [] });
  }

  private complain(error: unknown): void {
    this.send({ about: "trouble", problem: asProblem(error).toData() });
  }
}
