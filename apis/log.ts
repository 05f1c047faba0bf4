// What a node notes while it does its part of a run. `tend logs -o json` prints these shapes.
import type { StepStatus } from "./report.ts";

export type OutputStream = "stdout" | "stderr";

export type LogContent =
  /** A step starts, or says what holds it up. */
  | { kind: "step"; step: string }
  | { kind: "outcome"; step: string; status: StepStatus; text?: string }
  /** Whole lines, unless the command has ended or the line is very long. */
  | { kind: OutputStream; text: string }
  | { kind: "exit"; rc: number }
  /** What tend itself has to say, such as that some output was cut. */
  | { kind: "note"; text: string };

/** `at` is on the node's clock. */
export type LogEntry = LogContent & { at: string };
