import {
  httpUrl,
  Node,
  outerEndpoint,
  PORT_OFFSETS,
  type NodeStatus,
} from "../../apis/kinds/node.ts";
import { SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { raiseEvent, type EventSpec } from "../objects/events.ts";
import { objectId } from "../state/records.ts";
import { specIn } from "../state/world.ts";
import type { Controller, Leadership } from "./controller.ts";

/** Writes what gossip and the nodes themselves say into Node status. Keys are node names. */
export function nodesController(leadership: Leadership): Controller {
  const { state, gossip } = leadership;
  const { cache } = state;
  return {
    name: "nodes",
    // The last leader gives up its title before this one takes it.
    keys: () => {
      const names = state.world.list(Node).map(({ metadata }) => metadata.name);
      return [...names.filter((name) => name !== leadership.name), leadership.name];
    },
    watch: (enqueue) => [
      cache.nodes.subscribe(enqueue),
      cache.drains.subscribe(enqueue),
      cache.head.subscribe(() => {
        for (const { name, zone } of state.world.fleet.nodes) {
          const id = objectId({ kind: Node.name, namespace: "", name });
          if ((cache.statuses.get(id) as NodeStatus | undefined)?.zone !== zone) enqueue(name);
        }
      }),
      gossip.subscribe(({ name }) => enqueue(name)),
    ],
    reconcile: async (name) => {
      const id = objectId({ kind: Node.name, namespace: "", name });
      const node = cache.objects.get(id);
      const before = cache.statuses.get(id) as NodeStatus | undefined;
      const reported = cache.nodes.get(name);
      const member = gossip.member(name) ?? before;
      if (!node || !reported || !member) return undefined;

      const spec = specIn(Node, node);
      const { roles, address } = spec;
      const endpoint = outerEndpoint(spec);
      const status: NodeStatus = {
        health: member.health,
        leader: name === leadership.name,
        address,
        endpoints: {
          ...(roles.includes("control") && { api: endpoint, http: httpUrl(spec) }),
          ...(roles.includes("ingress") && { ingress: outerEndpoint(spec, PORT_OFFSETS.ingress) }),
          ...(roles.includes("dns") && { dns: outerEndpoint(spec, PORT_OFFSETS.dns) }),
          gossip: endpoint,
        },
        zone: state.world.fleet.named(name)?.zone,
        drained: cache.drains.row(name) && true,
        parts: Object.fromEntries(Object.entries(member.parts).sort()),
        version: reported.version,
        certificateExpiresAt: reported.certificateExpiresAt,
        facts: reported.facts,
      };
      const events = newsOf(name, before, status).map((news) =>
        raiseEvent(cache, SYSTEM_NAMESPACE, { ...news, node: name }),
      );
      await leadership.setStatus(id, status, events);
      return undefined;
    },
  };
}

function newsOf(name: string, before: NodeStatus | undefined, now: NodeStatus): EventSpec[] {
  const joined = before ? [] : [{ type: "node/joined", summary: `${name} joined` }];
  const trouble = troubleOf(name, now);
  if (trouble?.summary === (before && troubleOf(name, before))?.summary) return joined;
  return [...joined, trouble ?? { type: "node/recovered", summary: `${name} is well again` }];
}

function troubleOf(name: string, { health, parts }: NodeStatus): EventSpec | undefined {
  if (health === "left") return { type: "node/left", summary: `${name} has shut down` };
  if (health !== "alive") return { type: `node/${health}`, summary: `${name} is ${health}` };

  const unwell = Object.keys(parts).filter((part) => !parts[part]);
  if (unwell.length === 0) return undefined;
  const summary = `${name} is up, but not well: ${unwell.join(", ")}`;
  return { type: "node/degraded", summary, data: { parts: unwell } };
}
