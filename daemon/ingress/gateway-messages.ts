// What passes between a Gateway and its thread.
import type { Log } from "../log.ts";
import type { Orders, Tally } from "./orders.ts";

export type Task =
  | { kind: "order"; orders: Orders }
  // By `Date.now`, so that a new thread does not start the wait afresh.
  | { kind: "drain"; token: string; until: number }
  | { kind: "tally"; service: string }
  | { kind: "close" };

export interface Question {
  id: number;
  task: Task;
}

/** Only a tally has one. */
export type Result = Record<string, Tally> | undefined;

export type Report =
  | { kind: "done"; id: number; result: Result }
  | { kind: "troubles"; troubles: ReadonlyMap<string, string> }
  | { kind: "log"; level: keyof Log; fields: object; message: string };
