import { Cluster, Joining } from "../../apis/generated/tend/v1alpha/cluster_pb.ts";
import { Node } from "../../apis/kinds/node.ts";
import { joinHostPort } from "../../apis/address.ts";
import { compareText } from "../../apis/fleet.ts";
import type { Gossip } from "../gossip/index.ts";
import type { Invites } from "../identity/invites.ts";
import { VERSION } from "../installation.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { unary, type Route } from "./route.ts";

export function clusterRoutes(
  self: string,
  state: State,
  gossip: Gossip,
  invites: Invites,
): Route[] {
  return [
    unary(Cluster.method.status, "operators", async () => {
      const store = await state.store.status();
      const nodes = state.world.list(Node).map((node) => {
        const { name } = node.metadata;
        const { roles, address, port } = specIn(Node, node);
        const { health, parts } = gossip.member(name) ?? {};
        return { name, roles, address: joinHostPort(address, port), health, parts };
      });
      return {
        answeredBy: self,
        version: VERSION,
        leader: store.hasQuorum ? state.cache.leader : undefined,
        store,
        nodes: nodes.sort((a, b) => compareText(a.name, b.name)),
      };
    }),

    unary(Cluster.method.invite, "operators", ({ roles, labels, ttlSeconds }) =>
      invites.create(roles.length > 0 ? roles : ["work"], labels, ttlSeconds * 1000 || undefined),
    ),

    unary(Joining.method.join, "invited", async (request, { caller }) => {
      const { name, address, port, attempt, publicKey: node, storePublicKey: store } = request;
      const application = { name, address, port, attempt, publicKeys: { node, store } };
      return { enrolment: JSON.stringify(await invites.spend(caller.name, application)) };
    }),
  ];
}
