import { Functions, NodeBuilds } from "../../apis/generated/tend/v1alpha/functions_pb.ts";
import { Problem } from "../../apis/problem.ts";
import { buildLogOf, finishBuild } from "../functions/building.ts";
import { invokeFunction, requireFunction } from "../functions/invoking.ts";
import type { Gossip } from "../gossip/index.ts";
import { folded } from "../ingress/fields.ts";
import type { PeerParts } from "../peer-parts.ts";
import type { State } from "../state/state.ts";
import { unary, type Route } from "./route.ts";
import { idOf } from "./service-routes.ts";

export function functionRoutes(state: State, gossip: Gossip, peer: PeerParts): Route[] {
  const { questions } = peer;

  return [
    unary(Functions.method.invoke, async (request, { signal }) => {
      await state.sync();
      const method = request.method || (request.body.length > 0 ? "POST" : "GET");
      const call = { ...request, function: idOf(request), method };
      const reply = await invokeFunction({ state, gossip, questions }, call, signal);
      if (!reply) {
        const message = "no ingress node is up, and Functions are called through one";
        throw new Problem({ code: "Environment", message, remedy: 'Look at "tend status".' });
      }
      const fields = Object.entries(folded(reply.fields));
      return {
        status: reply.status,
        headers: Object.fromEntries(fields.map(([name, it]) => [name, [it].flat().join("\n")])),
        body: Buffer.from(reply.body, "base64"),
        isCut: reply.isCut,
      };
    }),

    unary(Functions.method.readBuildLog, async (request) => {
      await state.sync();
      return { text: await buildLogOf(state, requireFunction(state.world, idOf(request))) };
    }),

    unary(NodeBuilds.method.finish, async (request, { caller }) => {
      await finishBuild(state, peer.keys, caller.name, request);
      return {};
    }),
  ];
}
