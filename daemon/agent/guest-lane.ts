import { randomUUID } from "node:crypto";
import { Delegations } from "../../apis/generated/tend/v1alpha/delegations_pb.ts";
import { LARGEST_SHARE } from "../../apis/pleas.ts";
import { asProblem, messageOf } from "../../apis/problem.ts";
import { Notifier, pause } from "../../apis/waiting.ts";
import type { Connection } from "../../client/connection.ts";
import type { Verdict } from "../../engine/delegation/messages.ts";
import type { Visit } from "../delegation/reception.ts";
import type { Log } from "../log.ts";
import { parseRecord } from "../state/records.ts";
import type { ContentFolder } from "./content-folder.ts";
import type { EngineThread } from "./engine-thread.ts";
import type { Floor } from "./floor.ts";
import type { Stragglers } from "./stragglers.ts";

/** How long a call is tried through an outage. */
const PATIENCE_MS = 600_000;
const RETRY_PAUSE_MS = 1000;
const IDLE_CHECK_MS = 3_600_000;
/** They come one at a time, so one note of their command will do. */
const GUESTS = "guests";

export interface GuestLaneParts {
  connection: Connection;
  contents: ContentFolder;
  engine: EngineThread;
  floor: Floor;
  /** Plans leave none that matter. */
  stragglers?: Stragglers;
  log: Log;
}

/** Performs the steps that other nodes delegate to this one, one at a time, oldest first. */
export class GuestLane {
  private readonly parts: GuestLaneParts;
  private readonly offered = new Notifier();
  private pending: string[] = [];
  private current: { id: string; cancellation: AbortController } | undefined;

  constructor(parts: GuestLaneParts) {
    this.parts = parts;
  }

  /** Replaces the list of those that wait. One that leaves it while it runs has been called off. */
  offer(offers: { id: string }[]): void {
    const ids = offers.map(({ id }) => id);
    this.pending = ids;
    if (this.current && !ids.includes(this.current.id)) this.current.cancellation.abort();
    this.offered.notify();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { floor, log } = this.parts;
    const isStopping = (): boolean => signal.aborted;
    while (!isStopping()) {
      const [id] = this.pending;
      if (id === undefined) {
        await this.offered.until(() => this.pending.length > 0, IDLE_CHECK_MS, signal);
        continue;
      }
      try {
        // Taken only when it can start, since one that has been taken is never given out again.
        await floor.holding(async () => (isStopping() ? undefined : this.work(id)));
        this.pending = this.pending.filter((other) => other !== id);
      } catch (error) {
        if (isStopping()) return;
        log.warn({ id, reason: messageOf(error) }, "cannot get on with a delegated step");
        await pause(RETRY_PAUSE_MS, signal);
      }
    }
  }

  private async work(id: string): Promise<void> {
    const { connection, stragglers, log } = this.parts;
    await stragglers?.end(GUESTS);
    const claim = { id, attempt: randomUUID() };
    const taken = await connection.call(Delegations.method.take, claim, PATIENCE_MS);
    if (taken.visit === undefined) return;

    const visit = parseRecord<Visit>(taken.visit);
    const reply = bounded(await this.perform(id, visit));
    await connection.call(Delegations.method.finish, { ...claim, reply }, PATIENCE_MS);
    log.info({ job: visit.job, from: visit.from }, "performed a step for another node");
  }

  /** It throws if the engine is cut off. The next attempt to take the step then has it given up. */
  private async perform(id: string, visit: Visit): Promise<Verdict> {
    const { connection, contents, engine, stragglers } = this.parts;
    const fetch = async (digest: string): Promise<Uint8Array> =>
      (await connection.call(Delegations.method.fetch, { id, digest }, PATIENCE_MS)).content;
    const cancellation = new AbortController();
    const commandNote = stragglers?.pathOf(GUESTS);
    this.current = { id, cancellation };

    const stage = { hasStarted: false };
    try {
      return await contents.with(visit.taskBook, fetch, () => {
        stage.hasStarted = true;
        return engine.serve(visit, { cancel: cancellation.signal, commandNote });
      });
    } catch (error) {
      if (stage.hasStarted) throw error;
      return { kind: "problem", problem: asProblem(error).toData(), hasWritten: false };
    }
  }
}

function bounded(verdict: Verdict): string {
  const text = JSON.stringify(verdict);
  if (text.length <= LARGEST_SHARE) return text;
  const message = "its result is over 48 MiB, which is too much to send back";
  const problem = { code: "LimitExceeded", message, remedy: "Have it print less." } as const;
  return JSON.stringify({ kind: "problem", problem, hasWritten: true } satisfies Verdict);
}
