import { Cluster, Joining } from "../../apis/generated/tend/v1alpha/cluster_pb.ts";
import { Node } from "../../apis/kinds/node.ts";
import { joinHostPort } from "../../apis/address.ts";
import { compareText } from "../../apis/fleet.ts";
import { busStatusOf } from "../bus/status.ts";
import type { Gossip } from "../gossip/index.ts";
import type { Invites } from "../identity/invites.ts";
import { installedVersion } from "../installation.ts";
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
    unary(Cluster.method.status, async () => {
      const store = await state.store.status();
      const nodes = state.world.list(Node).map((node) => {
        const { name } = node.metadata;
        const { roles, address, port } = specIn(Node, node);
        const { health, parts } = gossip.member(name) ?? {};
        const version = state.cache.nodes.get(name)?.version;
        return { name, roles, address: joinHostPort(address, port), health, parts, version };
      });
      return {
        answeredBy: self,
        version: installedVersion(),
        leader: store.hasQuorum ? state.cache.leader : undefined,
        store,
        bus: busStatusOf(state),
        nodes: nodes.sort((a, b) => compareText(a.name, b.name)),
      };
    }),

    unary(Cluster.method.invite, ({ roles, labels, ttlSeconds, node }, call) => {
      const terms = {
        roles: roles.length > 0 ? roles : ["work"],
        labels,
        lifeMs: ttlSeconds * 1000 || undefined,
        node: node || undefined,
      };
      return invites.create(terms, call);
    }),

    unary(Joining.method.join, async (request, { caller }) => {
      const { name, address, port, attempt, publicKey: node, storePublicKey: store } = request;
      const application = { name, address, port, attempt, publicKeys: { node, store } };
      return { enrolment: JSON.stringify(await invites.spend(caller.name, application)) };
    }),
  ];
}
