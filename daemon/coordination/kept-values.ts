// Computed values that are made once. Each belongs to its Variable, and to the nodes that it is for.
import { Variable } from "../../apis/kinds/variable.ts";
import type { Owner } from "../../apis/pleas.ts";
import { Problem } from "../../apis/problem.ts";
import { missingNamespace } from "../objects/admission.ts";
import { NamespaceInputs } from "../runs/pins.ts";
import { objectId } from "../state/records.ts";
import { GRANTED, type Hearing, type Petition } from "./petition.ts";

/** It needs no job, and makes nothing. A plan may ask about a Variable that is not applied yet. */
export const hearKept: Hearing<"kept"> = async ({ key, variable }, petition) => {
  const { state, sealer } = petition;
  const share = isFor(variable, petition)
    ? state.cache.shares.get(keptId(variable, key))
    : undefined;
  if (share?.result === undefined || share.hasFailed) return GRANTED;
  return {
    answer: { result: (await sealer.open(await state.blobs.get(share.result))).toString() },
  };
};

export function keptId({ kind, namespace, name }: Owner, key: string): string {
  return `${objectId({ kind, namespace: kind === Variable.name ? namespace : "", name })}/${key}`;
}

/** It goes by the Variable as it is now, since a pin would outlast a node's right to it. */
export function requireFor(variable: Owner, petition: Petition): void {
  if (isFor(variable, petition)) return;
  throw new Problem({
    code: "Denied",
    message: `the ${variable.kind} "${variable.name}" is gone, or does not apply to ${petition.node}`,
    remedy: "Run the TaskBook again.",
  });
}

function isFor({ kind, namespace, name }: Owner, { state, node }: Petition): boolean {
  if (missingNamespace(state.world, namespace)) return false;
  const { variables } = NamespaceInputs.of(state.world, namespace).visibleTo(node);
  return variables.some((it) => it.kind === kind && it.name === name);
}
