import { messageOf } from "../../../apis/problem.ts";
import { pause } from "../../../apis/waiting.ts";
import type { Client } from "../../../client/client.ts";
import { isOutage } from "../../../client/connection.ts";
import type { History } from "../history.ts";
import type { Testbed } from "../testbed.ts";

const SPARE_TURNS = 10;
const PATIENCE_MS = 120_000;

export interface Stage {
  testbed: Testbed;
  history: History;
  api: Client;
  /** Fires when the history is complete. Until then, watches go on. */
  closing: AbortSignal;
}

export interface State {
  subject: string;
  wanted: string;
  found: string;
}

/** Each is made, and sets itself up, before the first fault. */
export interface Workload {
  /** Works through the faults, until the signal fires. */
  drive?(signal: AbortSignal): Promise<unknown>;
  /** How its things stand. It is asked after healing, until all are as wanted. */
  states?(): Promise<State[]>;
  /** Adds its last evidence to the history. */
  conclude?(): Promise<void>;
}

/**
 * Counts from 1, and rests between turns. It goes on past the signal until one turn has given
 * something, so that the checkers have work after a short run on a slow machine too.
 */
export async function repeat(
  restMs: number,
  signal: AbortSignal,
  turn: (count: number) => Promise<unknown>,
) {
  let spareTurns = SPARE_TURNS;
  for (let count = 1; !signal.aborted || spareTurns-- > 0; count++) {
    if (await turn(count)) spareTurns = 0;
    await pause(restMs, spareTurns > 0 ? undefined : signal);
  }
}

/** Records an operation. Under faults any may fail, and then this gives undefined. */
export async function attempt<Result>(
  history: History,
  workload: string,
  id: string | number,
  operation: () => Promise<Result>,
) {
  const entry = { kind: "operation", at: Date.now(), workload, id: `${id}` } as const;
  try {
    const result = await operation();
    history.add({ ...entry, isAcknowledged: true });
    return { result };
  } catch (error) {
    history.add({ ...entry, isAcknowledged: false, error: messageOf(error) });
    return undefined;
  }
}

/** For work that must get done, which a machine that is starved by others can still fail. */
export async function insist<Result>(work: () => Promise<Result>) {
  const giveUpAt = performance.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!isOutage(error) || performance.now() > giveUpAt) throw error;
    }
  }
}
