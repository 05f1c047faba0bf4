// The Secrets of a namespace as a job pins them: still encrypted.
import { compareText, type Fleet, type FleetNode } from "../../apis/fleet.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import type { Read } from "../../engine/job.ts";
import type { Body } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";

export interface PinnedSecret {
  name: string;
  body: Body;
}

export function pinSecrets(world: World, namespace: string): PinnedSecret[] | undefined {
  const secrets = world
    .list(Secret, namespace)
    .map(({ metadata: { name }, body: { spec, encrypted } }) => ({
      name,
      body: { spec, encrypted },
    }))
    .sort((a, b) => compareText(a.name, b.name));
  return secrets.length > 0 ? secrets : undefined;
}

/** Only names, labels and groups count, all of which operators set. */
export function isEntitled(secret: { body: Body }, fleet: Fleet, node?: FleetNode): boolean {
  return node !== undefined && fleet.specificity(specIn(Secret, secret).target, node) !== undefined;
}

export function isSecretRead(read: Read): boolean {
  return /^secret(?:s$|:|Keys:|Fault:)/.test(read);
}

/** What stays the same when a Secret is only encrypted anew, or Vault is away. */
export function versionsOf({ body }: PinnedSecret): [key: string, version: string][] {
  return (body.encrypted?.values ?? []).map(({ key, version }) => [key, version]);
}

/** A fault counts only for a run that met it, so an outage starts no run and its end repeats those. */
export function seenOfSecrets(
  read: Read,
  secrets: readonly PinnedSecret[],
  mayRead: (secret: PinnedSecret) => boolean,
): unknown {
  if (read === "secrets") return secrets.filter(mayRead).map(({ name }) => name);
  const [name, key] = read.slice(read.indexOf(":") + 1).split("/");
  const secret = secrets.find((it) => it.name === name);
  if (!secret || !mayRead(secret)) return null;

  const versions = versionsOf(secret);
  if (read.startsWith("secretKeys:")) return versions.map(([own]) => own);
  if (read.startsWith("secretFault:"))
    return [versions, secret.body.encrypted?.problem !== undefined];
  return key === undefined ? true : versions.find(([own]) => own === key);
}
