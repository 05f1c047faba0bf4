// Which Variables and ClusterVariables a node sees, and which of them is the stronger.
import type { Fleet, FleetNode } from "../fleet.ts";
import type { ClusterVariablesBinding } from "../kinds/cluster-variables-binding.ts";
import { ClusterVariable } from "../kinds/cluster-variable.ts";
import type { SpecOf } from "../kinds/kind.ts";
import { Variable } from "../kinds/variable.ts";

export type VariableSpec = SpecOf<typeof Variable>;

export interface Rank {
  /** `Variable` or `ClusterVariable`. */
  kind: string;
  /** How narrowly it names the node: 0 all nodes, 1 a group or a selector, 2 by name. */
  specificity: number;
  priority: number;
}

export function isVariableKind(kind: string): boolean {
  return kind === Variable.name || kind === ClusterVariable.name;
}

/** Undefined for one that is meant for other nodes. */
export function rankOn(
  node: FleetNode,
  fleet: Fleet,
  kind: string,
  { target = { all: true }, priority }: VariableSpec,
): Rank | undefined {
  const specificity = fleet.specificity(target, node);
  return specificity === undefined ? undefined : { kind, specificity, priority };
}

/** Positive if `a` is the stronger, and zero for a tie. */
export function compareRanks(a: Rank, b: Rank): number {
  const byKind = Number(a.kind === Variable.name) - Number(b.kind === Variable.name);
  return byKind || a.specificity - b.specificity || a.priority - b.priority;
}

/** The names of the ClusterVariables that a namespace may see. */
export function boundTo(
  namespace: string,
  bindings: readonly SpecOf<typeof ClusterVariablesBinding>[],
): Set<string> {
  const own = bindings.filter(({ namespaces }) => namespaces.includes(namespace));
  return new Set(own.flatMap(({ variables }) => variables));
}
