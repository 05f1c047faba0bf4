import { Secret, type SecretStatus } from "../../apis/kinds/secret.ts";
import type { Condition } from "../../apis/kinds/task-book.ts";
import { hasCode } from "../../apis/problem.ts";
import { referenceTo } from "../../apis/object.ts";
import type { SecretStore } from "../secrets/secret-store.ts";
import { referenceOf, type ObjectRecord } from "../state/records.ts";
import { specIn } from "../state/world.ts";
import type { Controller, Leadership } from "./controller.ts";

const TRY_AGAIN_MS = 10_000;

/** Says in each Secret's status which keys it has, and whether they can be read. Keys are ids. */
export function secretsController(leadership: Leadership): Controller {
  const { cache } = leadership.state;
  return {
    name: "secrets",
    keys: () => cache.objects.rows(`${Secret.name}/`).map(({ id }) => id),
    watch: (enqueue) => [
      cache.objects.subscribe((id) => referenceOf(id).kind === Secret.name && enqueue(id)),
    ],
    reconcile: async (id) => {
      const secret = cache.objects.get(id);
      if (!secret) return undefined;
      const condition = await readinessOf(secret, leadership.peer.secrets);
      const status: SecretStatus = {
        observedGeneration: secret.metadata.generation,
        conditions: [condition],
        keys: secret.body.encrypted?.values.map(({ key }) => key) ?? [],
      };
      if (cache.objects.get(id) === secret) await leadership.setStatus(id, status);
      // This peer may only have been without the root key.
      return condition.reason === "Undecryptable" ? TRY_AGAIN_MS : undefined;
    },
  };
}

async function readinessOf(secret: ObjectRecord, secrets: SecretStore): Promise<Condition> {
  const { namespace, name } = referenceTo(secret);
  const unready = (reason: string, message: string): Condition => ({
    type: "Ready",
    status: "False",
    reason,
    message,
  });
  const { problem } = secret.body.encrypted ?? {};
  if (problem) return unready("VaultFailed", `${problem.message}. ${problem.remedy}`);
  try {
    await secrets.open(namespace, name, secret.body);
  } catch (error) {
    if (!hasCode(error, "Environment")) throw error;
    return unready("Undecryptable", error.message);
  }
  const [reason, message] = specIn(Secret, secret).vault
    ? ["Loaded", "its last read from Vault succeeded"]
    : ["Stored", "its values are stored encrypted"];
  return { type: "Ready", status: "True", reason, message };
}
