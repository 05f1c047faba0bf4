// The one place that decides which values a node is sent.
import { Secret } from "../../apis/kinds/secret.ts";
import { hasCode, type ProblemData } from "../../apis/problem.ts";
import type { SecretView } from "../../apis/secrets/view.ts";
import type { NamespaceInputs } from "../runs/pins.ts";
import { specIn, type World } from "../state/world.ts";
import { isEntitled, versionsOf, type PinnedSecret } from "./pinned.ts";
import type { SecretStore } from "./secret-store.ts";

export interface Delivery {
  namespace: string;
  node: string;
  inputs: NamespaceInputs;
  /** If the inputs are from the past, the present. A right that it has withdrawn is gone at once. */
  today?: World;
}

export async function viewsFor(store: SecretStore, delivery: Delivery): Promise<SecretView[]> {
  const { namespace, inputs } = delivery;
  const views: SecretView[] = [];
  for (const secret of inputs.pinned.secrets ?? []) {
    const { name } = secret;
    const problem = denialOf(secret, delivery);
    views.push(problem ? { name, values: [], problem } : await viewOf(store, namespace, secret));
  }
  return views;
}

function denialOf(secret: PinnedSecret, delivery: Delivery): ProblemData | undefined {
  const { namespace, node, inputs, today } = delivery;
  const { name } = secret;
  const present = today?.find(Secret, namespace, name);
  if (today && !present) {
    const message = `Secret "${name}" has been deleted since this run began`;
    return { code: "Denied", message, remedy: "Apply it again, and start a new run." };
  }
  const was = isEntitled(secret, inputs.fleet, inputs.nodeNamed(node));
  const self = today?.fleetOf(namespace).named(node);
  if (was && (!today || !present || isEntitled(present, today.fleet, self))) return undefined;
  return {
    code: "Denied",
    message: `${node} is not in the target of Secret "${name}"`,
    remedy: "Add it to that target, or read the Secret only on the nodes that are in it.",
  };
}

async function viewOf(
  store: SecretStore,
  namespace: string,
  secret: PinnedSecret,
): Promise<SecretView> {
  const { name, body } = secret;
  const { target } = specIn(Secret, secret);
  try {
    const plain = await store.open(namespace, name, body);
    const values = versionsOf(secret).map(([key, version]) => {
      return { key, version, value: plain.get(key) ?? "" };
    });
    return { name, target, values };
  } catch (error) {
    // Any other trouble is this peer's, and the node asks again.
    if (!hasCode(error, "Environment")) throw error;
    return { name, target, values: [], problem: error.toData() };
  }
}
