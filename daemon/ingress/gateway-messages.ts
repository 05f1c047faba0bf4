// What passes between a Gateway and its thread.
import type { Log } from "../log.ts";
import type { History, Invocation, Load, Orders, Reply, Stir, Tally } from "./orders.ts";

export type Task =
  | { kind: "order"; orders: Orders }
  // By `Date.now`, so that a new thread does not start the wait afresh.
  | { kind: "drain"; token: string; until: number }
  | { kind: "tally"; service: string }
  | { kind: "history"; service: string }
  | { kind: "loads" }
  | { kind: "rest"; token: string; idleMs: number }
  | { kind: "invoke"; invocation: Invocation }
  | { kind: "close" };

export interface Question {
  id: number;
  task: Task;
}

/** Of the tasks that have one. */
export interface Results {
  tally: Record<string, Tally>;
  history: History;
  loads: Record<string, Load>;
  rest: number;
  invoke: Reply;
}

export type Result = Results[keyof Results] | undefined;

export type Report =
  | { kind: "done"; id: number; result: Result }
  | { kind: "stir"; token: string; stir: Stir }
  | { kind: "troubles"; troubles: ReadonlyMap<string, string> }
  | { kind: "log"; level: keyof Log; fields: object; message: string };
