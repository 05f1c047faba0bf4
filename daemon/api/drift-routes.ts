// What nodes say, and are asked, about what they manage.
import type { NodeDrift } from "../../apis/drift.ts";
import { Drift } from "../../apis/generated/tend/v1alpha/drift_pb.ts";
import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Node } from "../../apis/kinds/node.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { asProblem } from "../../apis/problem.ts";
import { missingNamespace, notFound } from "../objects/admission.ts";
import { leaveOf } from "../runs/assignments.ts";
import type { Question, Questions } from "../runs/questions.ts";
import { parseRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { streaming, unary, type Route } from "./route.ts";

const ASKED_AT_ONCE = 50;

export function driftRoutes(state: State, questions: Questions): Route[] {
  const ask = async (node: string, question: Question, signal: AbortSignal): Promise<NodeDrift> => {
    try {
      return parseRecord<NodeDrift>(await questions.ask(node, question, signal));
    } catch (error) {
      return { items: [], problem: asProblem(error).toData() };
    }
  };

  async function* askAll(
    request: { namespace: string; nodes: string[] },
    question: Question,
    signal: AbortSignal,
  ): AsyncGenerator<NodeDrift & { node: string }> {
    await state.sync();
    const problem = request.namespace && missingNamespace(state.world, request.namespace);
    if (problem) throw problem;
    const nodes = nodesAmong(state, request.nodes);
    while (nodes.length > 0) {
      const answers = nodes
        .splice(0, ASKED_AT_ONCE)
        .map(async (node) => ({ node, ...(await ask(node, question, signal)) }));
      for (const answer of answers) yield await answer;
    }
  }

  return [
    streaming(Drift.method.list, (request, { signal }) => {
      const [namespace, taskBook] = [request.namespace || undefined, request.taskBook || undefined];
      return askAll(request, { kind: "drift", namespace, taskBook }, signal);
    }),

    streaming(Drift.method.forget, (request, { signal }) => {
      const { taskBook, ids } = request;
      const namespace = request.namespace || DEFAULT_NAMESPACE;
      return askAll(request, { kind: "forget", namespace, taskBook, ids }, signal);
    }),

    unary(Agents.method.leave, ({ taskBook }, { caller }) => leaveOf(state, taskBook, caller.name)),
  ];
}

function nodesAmong({ world }: State, named: string[]): string[] {
  const all = world.list(Node);
  const stranger = named.find((name) => !world.find(Node, "", name));
  if (stranger !== undefined)
    throw notFound({ kind: Node.name, namespace: "", name: stranger }, all);
  return named.length > 0 ? [...new Set(named)] : all.map(({ metadata }) => metadata.name);
}
