// The encrypted values in the record of a Secret.
import { randomBytes } from "node:crypto";
import { Problem, type ProblemData } from "../../apis/problem.ts";
import type { KeyChange } from "../../apis/secrets/view.ts";
import type { Body, EncryptedValue, ObjectRecord } from "../state/records.ts";
import type { SecretKeys } from "./keys.ts";

const VALUES_FORMAT = 1;

export function valuesIn({ encrypted }: Body): EncryptedValue[] {
  if (!encrypted || encrypted.format === VALUES_FORMAT) return encrypted?.values ?? [];
  throw new Problem({
    code: "Environment",
    message: `a Secret is stored in format ${encrypted.format}, which this peer does not know`,
    remedy: "Upgrade tend on all control peers.",
  });
}

export function withValues(
  secret: ObjectRecord,
  values: EncryptedValue[],
  problem: ProblemData | undefined,
): ObjectRecord {
  const { kind, metadata, body } = secret;
  return {
    kind,
    metadata,
    body: { ...body, encrypted: { format: VALUES_FORMAT, values, problem } },
  };
}

/** Makes the values of one Secret, each the same as its stored one wherever it can. */
export class ValueMaker {
  private readonly keys: SecretKeys;
  private readonly secret: { namespace: string; name: string };
  private readonly stored: Map<string, EncryptedValue>;

  constructor(keys: SecretKeys, secret: ValueMaker["secret"], previous?: ObjectRecord) {
    this.keys = keys;
    this.secret = secret;
    this.stored = new Map((previous ? valuesIn(previous.body) : []).map((it) => [it.key, it]));
  }

  kept(key: string): EncryptedValue | undefined {
    return this.stored.get(key);
  }

  /** A version is random, since a digest would let a weak value be guessed. */
  make(key: string, value: string, origin: EncryptedValue["origin"]): EncryptedValue {
    const slot = { ...this.secret, key };
    const stored = this.stored.get(key);
    if (stored && this.keys.tryDecrypting(stored, slot) === value) return { ...stored, origin };
    const version = randomBytes(8).toString("hex");
    return { key, origin, version, ...this.keys.encrypt(value, slot) };
  }
}

export function changesBetween(
  before: readonly EncryptedValue[],
  after: readonly EncryptedValue[],
): KeyChange[] {
  const versions = new Map(before.map(({ key, version }) => [key, version]));
  const kept = new Set(after.map(({ key }) => key));
  return [
    ...after
      .filter(({ key, version }) => versions.get(key) !== version)
      .map(({ key }) => ({ key, action: versions.has(key) ? "changed" : "added" }) as const),
    ...before
      .filter(({ key }) => !kept.has(key))
      .map(({ key }) => ({ key, action: "removed" }) as const),
  ];
}
