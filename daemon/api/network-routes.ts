import { Networks, NodeNetworks } from "../../apis/generated/tend/v1alpha/networks_pb.ts";
import { ipAddress, prefixedAddress } from "../../apis/ipv4.ts";
import { Network } from "../../apis/kinds/network.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { Sourced } from "../../apis/values/source.ts";
import { Allowance } from "../access/allowance.ts";
import type { Gossip } from "../gossip/index.ts";
import { tablesOf } from "../network/describing.ts";
import { NetworkFeed } from "../network/feed.ts";
import { announce, withdraw, type Speaker } from "../network/instances.ts";
import { storedLayout } from "../network/layout.ts";
import { recordReport, register, unregister } from "../network/membership.ts";
import { ANNOUNCEMENT, REPORT, WITHDRAWAL } from "../network/messages.ts";
import { readReport } from "../node-reports.ts";
import { notFound } from "../objects/admission.ts";
import type { State } from "../state/state.ts";
import { streaming, unary, type Call, type Route } from "./route.ts";

/** A change of membership has every node run the engine, where one of an instance costs little. */
const OF_MEMBERS = { perSecond: 5, burst: 50 };
const OF_INSTANCES = { perSecond: 100, burst: 1000 };

export function networkRoutes(state: State, gossip: Gossip): Route[] {
  const feed = new NetworkFeed(state);
  const [members, instances] = [new Allowance(), new Allowance()];
  const speakerOf = ({ network }: { network: string }, { caller }: Call): Speaker => ({
    network,
    node: caller.name,
  });

  return [
    unary(Networks.method.describe, async ({ name }) => {
      await state.sync();
      const { cache, world } = state;
      const all = world.list(Network);
      const asked = all.filter(({ metadata }) => name === "" || metadata.name === name);
      if (name !== "" && asked.length === 0) {
        throw notFound({ kind: Network.name, namespace: "", name }, all);
      }
      const networks = asked.flatMap((network) => {
        const layout = storedLayout(cache, world, network.metadata.name);
        return layout ? tablesOf({ state, gossip }, network, layout) : [];
      });
      return { networks };
    }),

    streaming(NodeNetworks.method.follow, async function* (_, { caller, signal }) {
      for await (const news of feed.newsFor(caller.name, signal))
        yield { text: JSON.stringify(news) };
    }),

    unary(NodeNetworks.method.register, ({ subnet }, { caller }) => {
      members.spend(caller.name, OF_MEMBERS);
      const schema = subnet.includes("/") ? prefixedAddress() : ipAddress();
      return register(state, caller.name, parseWith(schema, new Sourced(subnet), "subnetwork"));
    }),

    unary(NodeNetworks.method.unregister, async (request, call) => {
      members.spend(call.caller.name, OF_MEMBERS);
      await unregister(state, speakerOf(request, call));
      return {};
    }),

    unary(NodeNetworks.method.report, async (request, call) => {
      members.spend(call.caller.name, OF_MEMBERS);
      await recordReport(state, speakerOf(request, call), readReport(REPORT, request.text));
      return {};
    }),

    unary(NodeNetworks.method.announce, async (request, call) => {
      instances.spend(call.caller.name, OF_INSTANCES);
      return {
        turn: await announce(
          state,
          speakerOf(request, call),
          readReport(ANNOUNCEMENT, request.text),
        ),
      };
    }),

    unary(NodeNetworks.method.withdraw, async (request, call) => {
      instances.spend(call.caller.name, OF_INSTANCES);
      await withdraw(state, speakerOf(request, call), readReport(WITHDRAWAL, request.text));
      return {};
    }),
  ];
}
