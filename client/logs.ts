import { Runs, type LogEntry as EntryMessage } from "../apis/generated/tend/v1alpha/runs_pb.ts";
import type { LogEntry } from "../apis/log.ts";
import type { Reference } from "../apis/object.ts";
import type { ProblemData } from "../apis/problem.ts";
import { problemFromMessage } from "../apis/rpc/reports.ts";
import type { Connection } from "./connection.ts";

export interface LogOptions {
  /** The default is all of the run's. */
  nodes?: string[];
  /** Whether to go on until those nodes have ended. */
  follow?: boolean;
  signal?: AbortSignal;
}

export interface NodeLog {
  node: string;
  entries: LogEntry[];
  /** Why there is no more for now. If the node comes back while it is followed, entries go on. */
  problem?: ProblemData;
}

/** Yields each entry once, and each node's in order, whichever peers come and go meanwhile. */
export async function* readLogs(
  connection: Connection,
  { namespace, name }: Pick<Reference, "namespace" | "name">,
  { nodes, follow, signal }: LogOptions,
): AsyncGenerator<NodeLog> {
  const offsets = new Map<string, number>();
  const request = { namespace, name, nodes, follow };
  const responses = connection.stream(
    Runs.method.logs,
    () => ({ ...request, offsets: Object.fromEntries(offsets) }),
    { signal },
  );
  for await (const { node, entries, offset, problem } of responses) {
    offsets.set(node, offset);
    yield {
      node,
      entries: entries.map(logEntryFrom),
      problem: problem && problemFromMessage(problem),
    };
  }
}

export function logEntryFrom({ at, kind, step, status, text, rc }: EntryMessage): LogEntry {
  const fields = Object.entries({ at, kind, step, status, text, rc });
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined)) as LogEntry;
}
