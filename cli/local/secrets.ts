// With --local the Secrets are those in the files, and this host stands in for their targets.
import { digestOf } from "../../apis/digest.ts";
import { PLACEHOLDER, Secret, type SecretSpec } from "../../apis/kinds/secret.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { referenceTo, type TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { generateValue } from "../../apis/secrets/generating.ts";
import { unseal } from "../../apis/secrets/sealing.ts";
import type { SecretView } from "../../apis/secrets/view.ts";
import { GeneratedValues } from "./generated-values.ts";
import { localIdentities, localKeyPath } from "./key.ts";
import { ofKind } from "./stand-in.ts";

export type ViewsByNamespace = Map<string, SecretView[]>;

/** A plan keeps nothing that it generates. */
export async function localSecrets(
  objects: readonly TendObject[],
  stateFolder: string,
  { isPlan }: { isPlan: boolean },
): Promise<ViewsByNamespace> {
  const secrets = ofKind(objects, Secret);
  const views: ViewsByNamespace = new Map();
  for (const secret of secrets) {
    const { namespace, name } = referenceTo(secret);
    const spec = specOf(Secret, secret);
    const generated = generate(spec, new GeneratedValues(stateFolder, namespace, name), isPlan);
    const view = await viewOf(name, async () => {
      refuseIfForNoNode(name, spec);
      return new Map([
        ...(await fromVault(secret, secrets)),
        ...(await givenIn(secret)),
        ...generated,
      ]);
    });
    views.set(namespace, [...(views.get(namespace) ?? []), view]);
  }
  return views;
}

/** One that cannot be had fails only the steps that read it. */
async function viewOf(name: string, load: () => Promise<Map<string, string>>): Promise<SecretView> {
  try {
    const values = [...(await load())].map(([key, value]) => {
      return { key, value, version: digestOf(value) };
    });
    return { name, values, target: { all: true } };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { name, values: [], problem: error.toData() };
  }
}

function generate(spec: SecretSpec, file: GeneratedValues, isPlan: boolean): Map<string, string> {
  if (!spec.generate) return new Map();
  const kept = file.read();
  const values = new Map(
    [...spec.generate].map(([key, recipe]) => [key, kept.get(key) ?? generateValue(recipe)]),
  );
  const isSame = values.size === kept.size && [...values.keys()].every((key) => kept.has(key));
  if (!isSame && !isPlan) file.write(values);
  return values;
}

function refuseIfForNoNode(name: string, { target }: SecretSpec): void {
  const { all, nodes = [], groups = [], selector } = target;
  if (all || selector || nodes.length + groups.length > 0) return;
  const message = `the target of Secret "${name}" names no node`;
  throw new Problem({ code: "Denied", message, remedy: "Give it one, if steps are to read it." });
}

async function givenIn(secret: TendObject): Promise<Map<string, string>> {
  const { values = [], sealed = new Map<string, string>() } = specOf(Secret, secret);
  const refuse = (): never => {
    throw new Problem({
      code: "Denied",
      message: `Secret "${secret.metadata.name}" has values that only its cluster can open, or a key that is not in ${localKeyPath()}`,
      remedy:
        'Run this without --local, name that key in TEND_KEY_FILE, or give the Secret plain "values".',
    });
  };
  const given = new Map(values);
  if ([...given.values()].includes(PLACEHOLDER)) refuse();
  const identities = sealed.size > 0 ? localIdentities() : [];
  for (const [key, text] of sealed) {
    given.set(key, await unseal(text, { ...referenceTo(secret), key }, identities).catch(refuse));
  }
  return given;
}

async function fromVault(secret: TendObject, all: TendObject[]): Promise<Map<string, string>> {
  const source = specOf(Secret, secret).vault;
  if (!source) return new Map();
  const { VaultReader } = await import("../../daemon/secrets/vault/reader.ts");
  const { missingCredentials } = await import("../../daemon/secrets/vault/login.ts");
  const { namespace, name } = referenceTo(secret);
  const credentials = all.find(
    ({ metadata }) => metadata.namespace === namespace && metadata.name === source.secret,
  );
  const reading = await new VaultReader().read({ namespace, name, source }, () =>
    credentials ? givenIn(credentials) : Promise.reject(missingCredentials(source)),
  );
  if ("problem" in reading) throw new Problem(reading.problem);
  return reading.values;
}
