import type { DriftListing, DriftStatus, NodeDrift } from "../drift.ts";
import type * as wire from "../generated/tend/v1alpha/drift_pb.ts";
import { problemFromMessage } from "./reports.ts";

export function nodeDriftFromMessage({ items, problem }: wire.NodeDrift): NodeDrift {
  return {
    items: items.map(({ namespace, taskBook, status, step, kind, id, diff, note }) => ({
      namespace,
      taskBook,
      status: status as DriftStatus,
      step,
      kind,
      id,
      diff,
      note,
    })),
    problem: problem && problemFromMessage(problem),
  };
}

export function driftListing(answers: [node: string, answer: NodeDrift][]): DriftListing {
  return {
    items: answers.flatMap(([node, { items }]) => items.map((it) => ({ node, ...it }))),
    problems: answers.flatMap(([node, { problem }]) => (problem ? [{ node, problem }] : [])),
  };
}
