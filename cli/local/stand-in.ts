// With --local this host stands in for a node, and the manifests for the cluster.
import { Fleet, type FleetNode } from "../../apis/fleet.ts";
import { ClusterVariable } from "../../apis/kinds/cluster-variable.ts";
import { ClusterVariablesBinding } from "../../apis/kinds/cluster-variables-binding.ts";
import { NodeGroup } from "../../apis/kinds/node-group.ts";
import type { Target } from "../../apis/kinds/target.ts";
import { Variable } from "../../apis/kinds/variable.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import type { TendObject } from "../../apis/object.ts";
import type { SecretView } from "../../apis/secrets/view.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { boundTo } from "../../apis/variables/ranking.ts";
import { inputsOf } from "../../engine/from-objects.ts";
import type { Inputs } from "../../engine/job.ts";
import { isForLocalhost, LOCALHOST, type LocalInventory } from "./inventory.ts";

export const NODE = "local";

export function ofKind(objects: readonly TendObject[], { name }: { name: string }): TendObject[] {
  return objects.filter(({ kind }) => kind === name);
}

export class StandIn {
  readonly node: FleetNode;
  readonly fleet: Fleet;
  readonly namespace: string;
  /** The namespace's Variables, and all ClusterVariables. */
  readonly variables: TendObject[];
  readonly bound: Set<string>;

  constructor(
    objects: readonly TendObject[],
    namespace: string,
    target: Target = { all: true },
    inventory?: LocalInventory,
  ) {
    const name = inventory && (inventory.nodeFor(target) ?? inventory.chosen);
    this.fleet = inventory && name ? inventory.fleetFor(name) : fleetOfOne(objects, target);
    this.node = this.fleet.named(name ?? "") ?? (this.fleet.nodes[0] as FleetNode);
    const own = ofKind(objects, Variable).filter(
      ({ metadata }) => metadata.namespace === namespace,
    );
    const bindings = ofKind(objects, ClusterVariablesBinding);
    this.namespace = namespace;
    this.variables = [...ofKind(objects, ClusterVariable), ...own];
    this.bound = boundTo(
      namespace,
      bindings.map((it) => specOf(ClusterVariablesBinding, it)),
    );
  }

  inputs(overrides: ValueMap, secrets?: readonly SecretView[]): Inputs {
    const isSeen = ({ kind, metadata }: TendObject): boolean =>
      kind === Variable.name || this.bound.has(metadata.name);
    const { name } = this.node;
    const inputs = inputsOf(this.fleet, name, this.variables.filter(isSeen), overrides);
    return { ...inputs, secrets, batch: [name], isLocal: true };
  }
}

/**
 * Its node is in the groups that the target names, and has the labels that their selectors ask for.
 * So it gets the Variables of the nodes that it stands in for.
 */
function fleetOfOne(objects: readonly TendObject[], target: Target): Fleet {
  const name = isForLocalhost(target) ? LOCALHOST : NODE;
  const { groups: targeted = [], selector = [] } = target;
  const groups = new Map(
    ofKind(objects, NodeGroup).map((group) => [group.metadata.name, specOf(NodeGroup, group)]),
  );
  const requirements = [
    ...selector,
    ...targeted.flatMap((name) => groups.get(name)?.selector ?? []),
  ];
  const labels = Object.fromEntries(
    requirements
      .filter(({ values, isNegated }) => !isNegated && values?.length === 1)
      .map(({ key, values }) => [key, values?.[0] ?? ""]),
  );
  for (const group of targeted) groups.set(group, { nodes: [name] });
  return Fleet.withGroups([{ name, address: "127.0.0.1", labels }], [...groups]);
}
