import { NodeGroup, type NodeGroupStatus } from "../../apis/kinds/node-group.ts";
import { objectId } from "../state/records.ts";
import type { Controller, Leadership } from "./controller.ts";

/** Lists each group's members in its status. Keys are group names. */
export function nodeGroupsController(leadership: Leadership): Controller {
  const { state } = leadership;
  const keys = (): string[] => [...state.world.fleet.groups.keys()];
  return {
    name: "nodeGroups",
    keys,
    watch: (enqueue) => [state.cache.head.subscribe(() => keys().forEach(enqueue))],
    reconcile: async (name) => {
      const group = state.world.find(NodeGroup, "", name);
      if (!group) return undefined;
      const status: NodeGroupStatus = {
        observedGeneration: group.metadata.generation,
        members: [...(state.world.fleet.groups.get(name) ?? [])],
      };
      await leadership.setStatus(objectId({ kind: NodeGroup.name, namespace: "", name }), status);
      return undefined;
    },
  };
}
