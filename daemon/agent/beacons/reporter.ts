import { randomUUID } from "node:crypto";
import { Agents } from "../../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { messageOf } from "../../../apis/problem.ts";
import { Notifier, pause } from "../../../apis/waiting.ts";
import type { Connection } from "../../../client/connection.ts";
import type { Log } from "../../log.ts";
import type { BeaconsRecord } from "../../state/records.ts";

/** Changes that come close together make one report. */
const REST_MS = 250;
const IDLE_CHECK_MS = 3_600_000;

/** Tells the cluster how this node's Beacons stand, whenever that changes. */
export class Reporter {
  private readonly connection: Connection;
  private readonly log: Log;
  private readonly changed = new Notifier();
  private readonly sender = randomUUID();
  private count = 0;
  private latest = "{}";
  private sent: string | undefined = "{}";

  constructor(connection: Connection, log: Log) {
    this.connection = connection;
    this.log = log;
  }

  update(standings: BeaconsRecord["standings"]): void {
    this.latest = JSON.stringify(standings);
    this.changed.notify();
  }

  /** A peer writes nothing unless it knows otherwise, as after the cluster was restored. */
  repeat(): void {
    if (this.latest !== "{}") this.sent = undefined;
    this.changed.notify();
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      if (!(await this.changed.until(() => this.latest !== this.sent, IDLE_CHECK_MS, signal)))
        continue;
      const report = { standings: this.latest, sender: this.sender, number: ++this.count };
      this.sent = this.latest;
      await this.connection.call(Agents.method.reportBeacons, report).catch((error: unknown) => {
        this.sent = undefined;
        this.log.debug({ reason: messageOf(error) }, "cannot report on Beacons");
      });
      await pause(REST_MS, signal);
    }
  }
}
