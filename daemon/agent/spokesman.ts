import { randomUUID } from "node:crypto";
import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import type { Plea, Reply } from "../../apis/pleas.ts";
import { hasCode } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { Connection } from "../../client/connection.ts";
import type { Turn } from "./floor.ts";
import type { Standing } from "./standing.ts";

const OUTAGE_PAUSE_MS = 200;
const WAITS_FOR_OTHERS: Plea["kind"][] = ["slot", "seat", "barrier", "once", "collect"];

const OUTAGE: Reply = {
  waitingFor: "the cluster to answer",
  remedy: 'Look at "tend status", and at this node\'s network.',
  isOutage: true,
};

/** A job, or for work that is none the TaskBook, as `namespace/name`. */
export type Cause = { job: string } | { taskBook: string };

/** Takes the engine's pleas to any control peer. */
export class Spokesman {
  private readonly connection: Connection;
  private readonly standing: Standing;
  private readonly sender = randomUUID();
  private count = 0;

  constructor(connection: Connection, standing: Standing) {
    this.connection = connection;
    this.standing = standing;
  }

  /** An outage is something to wait for like any other. A refusal is thrown. */
  async ask(plea: Plea, cause: Cause, turn?: Turn): Promise<Reply> {
    const isAboutSlot = plea.kind === "slot" || plea.kind === "unslot";
    if (isAboutSlot && !this.standing.isBudgeted) return { answer: { isNeedless: true } };
    const send = (): Promise<Reply> => this.send(plea, cause);
    return turn && WAITS_FOR_OTHERS.includes(plea.kind) ? turn.yielding(send) : send();
  }

  /** For inquiries, which belong to no job and ask only for what is kept. */
  readonly inquire = (plea: Plea): Promise<Reply> => this.ask(plea, { taskBook: "" });

  private async send(plea: Plea, cause: Cause): Promise<Reply> {
    const request = {
      ...cause,
      plea: JSON.stringify(plea),
      sender: this.sender,
      number: ++this.count,
    };
    try {
      const { reply } = await this.connection.call(Agents.method.coordinate, request);
      return JSON.parse(reply) as Reply;
    } catch (error) {
      if (!hasCode(error, "Unreachable", "NoQuorum", "Conflict", "Throttled", "Timeout"))
        throw error;
      await pause(OUTAGE_PAUSE_MS);
      return OUTAGE;
    }
  }
}
