import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import type { Credentials } from "../../apis/identity.ts";
import { messageOf } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { Connection } from "../../client/connection.ts";
import { basicFacts } from "../../engine/facts/index.ts";
import { holderOf } from "../identity/holder.ts";
import { installedVersion } from "../installation.ts";
import type { Log } from "../log.ts";

const CHECK_EVERY_MS = 60_000;

export interface Description {
  version: string;
  /** JSON text. */
  facts: string;
  trustNumber: number;
  certificateExpiresAt: string;
}

/** What the cluster knows of this node, and other nodes read. It is sent only when it changes. */
export class SelfDescription {
  private readonly connection: Connection;
  private readonly credentials: Credentials;
  private readonly log: Log;
  private told: string | undefined;

  constructor(connection: Connection, credentials: Credentials, log: Log) {
    this.credentials = credentials;
    this.connection = connection;
    this.log = log;
  }

  /** For an attachment, which always tells it. */
  current(): Description {
    const description = this.describe();
    this.told = JSON.stringify(description);
    return description;
  }

  /** Never rejects: the next check tries again. */
  async update(): Promise<void> {
    try {
      const description = this.describe();
      if (JSON.stringify(description) === this.told) return;
      await this.connection.call(Agents.method.describe, description);
      this.told = JSON.stringify(description);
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

  private describe(): Description {
    const { trustNumber, expiresAt } = holderOf(this.credentials.cert);
    const certificateExpiresAt = new Date(expiresAt).toISOString();
    const facts = JSON.stringify(basicFacts());
    return { version: installedVersion(), facts, trustNumber, certificateExpiresAt };
  }
}
