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

export async function driftByNode(
  messages: AsyncIterable<wire.NodeDrift>,
): Promise<Record<string, NodeDrift>> {
  const answers = new Map<string, NodeDrift>();
  for await (const message of messages) answers.set(message.node, nodeDriftFromMessage(message));
  return Object.fromEntries([...answers].sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function driftListing(answers: [node: string, answer: NodeDrift][]): DriftListing {
  return {
    items: answers.flatMap(([node, { items }]) => items.map((it) => ({ node, ...it }))),
    problems: answers.flatMap(([node, { problem }]) => (problem ? [{ node, problem }] : [])),
  };
}
