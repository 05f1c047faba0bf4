// What nodes say, and are asked, about what they manage.
import type { NodeDrift } from "../../apis/drift.ts";
import { Drift } from "../../apis/generated/tend/v1alpha/drift_pb.ts";
import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Node } from "../../apis/kinds/node.ts";
import { asProblem, Problem } from "../../apis/problem.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { toPlain } from "../../apis/values/plain.ts";
import { missingNamespace, notFound } from "../objects/admission.ts";
import { raiseEvent } from "../objects/events.ts";
import { leaveOf } from "../runs/assignments.ts";
import type { Question, Questions } from "../runs/questions.ts";
import { splitId } from "../runs/run-records.ts";
import { parseRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { streaming, unary, type Route } from "./route.ts";

const ASKED_AT_ONCE = 50;
const LARGEST_NEWS_CHARACTERS = 64 * 1024;
const NEWS_TYPE = /^(drift|prune)\/[a-z]{1,20}$/;

export function driftRoutes(state: State, questions: Questions): Route[] {
  const ask = async (node: string, question: Question, signal: AbortSignal): Promise<NodeDrift> => {
    try {
      return parseRecord<NodeDrift>(await questions.ask(node, question, signal));
    } catch (error) {
      return { items: [], problem: asProblem(error).toData() };
    }
  };

  return [
    streaming(Drift.method.list, "operators", async function* (request, { signal }) {
      await state.sync();
      const nodes = nodesAmong(state, request.nodes);
      const [namespace, taskBook] = [request.namespace || undefined, request.taskBook || undefined];
      while (nodes.length > 0) {
        const answers = nodes.splice(0, ASKED_AT_ONCE).map(async (node) => ({
          node,
          ...(await ask(node, { kind: "drift", namespace, taskBook }, signal)),
        }));
        for (const answer of answers) yield await answer;
      }
    }),

    unary(Agents.method.leave, "nodes", ({ taskBook }, { caller }) =>
      leaveOf(state, taskBook, caller.name),
    ),

    unary(Agents.method.raise, "nodes", async ({ taskBook, type, summary, data }, { caller }) => {
      if (!NEWS_TYPE.test(type) || summary.length + data.length > LARGEST_NEWS_CHARACTERS) {
        const message = "a node may raise only small events of drift and pruning";
        throw new Problem({ code: "Refused", message, remedy: "Upgrade the control peers." });
      }
      const { namespace } = splitId(taskBook);
      if (missingNamespace(state.world, namespace)) return {};
      const spec = { type, summary, node: caller.name, data: toPlain(decodeMap(data)) as object };
      await state.commit({ guards: [], operations: [raiseEvent(state.cache, namespace, spec)] });
      return {};
    }),
  ];
}

function nodesAmong({ world }: State, named: string[]): string[] {
  const all = world.list(Node);
  const stranger = named.find((name) => !world.find(Node, "", name));
  if (stranger !== undefined)
    throw notFound({ kind: Node.name, namespace: "", name: stranger }, all);
  return named.length > 0 ? [...new Set(named)] : all.map(({ metadata }) => metadata.name);
}
