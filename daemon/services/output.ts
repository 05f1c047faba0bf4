// Gathers what a Service's instances have printed. It passes through this peer, and never the store.
import { messageOf } from "../../apis/problem.ts";
import { requireNode } from "../objects/admission.ts";
import type { Questions } from "../runs/questions.ts";
import { parseRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { requireService } from "./deploying.ts";
import type { InstanceOutput, OutputQuery } from "./reports.ts";

/** Of all nodes together, so that an answer stays within what gRPC clients take. */
const MOST_BYTES = 2 * 1024 * 1024;

export async function gatherOutput(
  { cache, world }: State,
  questions: Questions,
  { service, cursors, nodes: chosen }: Omit<OutputQuery, "mostBytes"> & { nodes: string[] },
  signal: AbortSignal,
): Promise<{ outputs: (InstanceOutput & { node: string })[]; problems: Record<string, string> }> {
  requireService(world, service);
  for (const node of chosen) requireNode(world, node);
  const { instances = [], formerNodes = [] } = cache.rosters.get(service) ?? {};
  const present = new Set(instances.map(({ node }) => node));
  const nodes = chosen.length > 0 ? chosen : [...present, ...formerNodes];
  const asked = [...new Set(nodes)].sort();
  const mostBytes = Math.ceil(MOST_BYTES / Math.max(1, asked.length));
  const problems = new Map<string, string>();
  const outputs = await Promise.all(
    asked.map(async (node) => {
      try {
        const question = { kind: "output", service, cursors, mostBytes } as const;
        const answer = parseRecord<InstanceOutput[]>(await questions.ask(node, question, signal));
        return answer.map((output) => ({ ...output, node }));
      } catch (error) {
        if (present.has(node) || chosen.length > 0) problems.set(node, messageOf(error));
        return [];
      }
    }),
  );
  return { outputs: outputs.flat(), problems: Object.fromEntries(problems) };
}
