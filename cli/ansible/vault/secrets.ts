// The sealed Secrets of `secrets.yaml`, each for the nodes that read it.
import { LARGEST_SECRET_BYTES } from "../../../apis/kinds/secret.ts";
import { DEFAULT_NAMESPACE } from "../../../apis/object.ts";
import { Problem } from "../../../apis/problem.ts";
import { seal } from "../../../apis/secrets/sealing.ts";
import { mapFromPlain } from "../../../apis/values/plain.ts";
import type { ValueMap } from "../../../apis/values/value.ts";
import { defaultNamespace } from "../../current-config.ts";
import type { Site } from "../importing.ts";
import { objectOf } from "../output/output.ts";
import { comment, setRemark } from "../remarks.ts";
import { audienceOf, type Audience } from "./audience.ts";
import type { Hidden } from "./hoard.ts";
import type { VaultOptions } from "./options.ts";
import { Readers } from "./readers.ts";
import { recipientsOf } from "./recipients.ts";

interface Sealing {
  namespace: string;
  recipients: readonly string[];
}

export async function addSecrets(all: Hidden[], site: Site, options: VaultOptions): Promise<void> {
  if (all.length === 0) return;
  const { output, report } = site.importing;
  const readers = new Readers(output);
  const reads = readers.all();
  const used = all.filter(({ name }) => reads.has(name));
  if (used.length === 0) return;

  const { keys: recipients, remark } = await recipientsOf(options.recipient);
  const namespace = options.namespace ?? defaultNamespace() ?? DEFAULT_NAMESPACE;
  for (const hidden of used) {
    const target = audienceOf(reads.get(hidden.name) ?? [], readers.members);
    output.addDocument("secrets.yaml", await secretOf(hidden, target, { namespace, recipients }));
  }
  const message = `secrets.yaml is sealed for the namespace ${namespace}: ${remark}`;
  report.note("difference", used[0]?.at, message);
}

async function secretOf(
  { name, at, values }: Hidden,
  target: Audience,
  { namespace, recipients }: Sealing,
): Promise<ValueMap> {
  if (Buffer.byteLength([...values].flat().join("")) > LARGEST_SECRET_BYTES) {
    const message = "this holds over 1 MiB, which is too much for a Secret";
    throw new Problem({ code: "LimitExceeded", at, message, remedy: "Split it, or leave it out." });
  }
  const sealed: ValueMap = new Map();
  for (const [key, value] of values) {
    sealed.set(key, await seal(value, { namespace, name, key }, recipients));
  }
  const spec = mapFromPlain({ target, sealed });
  if (target.nodes?.length === 0)
    setRemark(spec, "target", { before: comment("No play reads it.") });
  const object = objectOf("Secret", name, spec);
  setRemark(object, "apiVersion", at && { before: comment(`From ${at.file}:${at.line}`) });
  return object;
}
