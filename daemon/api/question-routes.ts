// The calls that may need a word from a node.
import { Agents, Peers } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Variables } from "../../apis/generated/tend/v1alpha/variables_pb.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { explanationToMessage } from "../../apis/rpc/explanations.ts";
import { problemFromMessage } from "../../apis/rpc/reports.ts";
import type { EngineThread } from "../agent/engine-thread.ts";
import { explainVariable } from "../runs/explaining.ts";
import type { Questions } from "../runs/questions.ts";
import { SharedFacts } from "../runs/shared-facts.ts";
import type { State } from "../state/state.ts";
import { unary, type Route } from "./route.ts";

export function questionRoutes(state: State, questions: Questions, checker: EngineThread): Route[] {
  const sharedFacts = new SharedFacts(state, questions);
  return [
    unary(Variables.method.explain, async (request, { signal }) => {
      await state.sync();
      const asked = { ...request, namespace: request.namespace || DEFAULT_NAMESPACE };
      return explanationToMessage(
        await explainVariable(state, { questions, checker }, asked, signal),
      );
    }),

    unary(Agents.method.readFacts, async ({ job, node, name }, { caller }) => ({
      facts: await sharedFacts.read(caller.name, job, node, name),
    })),

    unary(Agents.method.answer, ({ id, text, problem: message }, { caller }) => {
      const problem = message && problemFromMessage(message);
      questions.answer(caller.name, id, problem ? { problem } : { text });
      return Promise.resolve({});
    }),

    unary(Peers.method.relayQuestion, async (request, { signal }) => ({
      answer: await questions.askHere(request.node, request.text, request.patienceMs, signal),
    })),
  ];
}
