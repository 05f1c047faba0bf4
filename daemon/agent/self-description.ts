import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { messageOf } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { Connection } from "../../client/connection.ts";
import { basicFacts } from "../../engine/facts/index.ts";
import { VERSION } from "../installation.ts";
import type { Log } from "../log.ts";

const CHECK_EVERY_MS = 60_000;

export interface Description {
  version: string;
  /** JSON text. */
  facts: string;
}

/** What the cluster knows of this node, and other nodes read. It is sent only when it changes. */
export class SelfDescription {
  private readonly connection: Connection;
  private readonly log: Log;
  private told: string | undefined;

  constructor(connection: Connection, log: Log) {
    this.connection = connection;
    this.log = log;
  }

  /** For an attachment, which always tells it. */
  current(): Description {
    this.told = JSON.stringify(basicFacts());
    return { version: VERSION, facts: this.told };
  }

  /** Never rejects: the next check tries again. */
  async update(): Promise<void> {
    try {
      const facts = JSON.stringify(basicFacts());
      if (facts === this.told) return;
      await this.connection.call(Agents.method.describe, { version: VERSION, facts });
      this.told = facts;
    } catch (error) {
      this.log.debug({ reason: messageOf(error) }, "cannot report this node's facts");
    }
  }

  async keepFresh(signal: AbortSignal): Promise<void> {
    for (;;) {
      await pause(CHECK_EVERY_MS, signal);
      if (signal.aborted) return;
      await this.update();
    }
  }
}
