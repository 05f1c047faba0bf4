import { anyMap, because, duration, fields, mapOf, matching } from "../schema/fields.ts";
import { oneOf, text, wholeNumber, type Infer, type Schema } from "../schema/fields.ts";
import { writtenAs } from "../schema/form.ts";
import { looksSealed } from "../secrets/sealing.ts";
import { isMap, textOf, type Value, type ValueMap } from "../values/value.ts";
import { defineKind, type SpecOf } from "./kind.ts";
import { objectName } from "./metadata.ts";
import { TARGET } from "./target.ts";
import type { Condition } from "./task-book.ts";

/** Stands for a value in all that the cluster shows. Applied again, it keeps the stored one. */
export const PLACEHOLDER = "<stored>";

/** Of all the keys and values of one Secret. */
export const LARGEST_SECRET_BYTES = 1024 * 1024;

const KEY = /^(?=.{1,253}$)\w[\w.-]*$/;
const KEY_REMEDY = 'Use letters, digits, ".", "_" and "-".';
const VAULT_PATH =
  /^(?!\/?(?:sys|auth|identity)\/)(?!.*\/\.{1,2}(?:\/|$))\/?[^/.\p{Cc}][^\p{Cc}]*\/[^/\p{Cc}]+$/u;

export function secretKey(): Schema<string> {
  return matching(KEY, "a key", KEY_REMEDY);
}

/** A slip can turn part of a value into a key, so these problems quote neither. */
function textsByKey(field: "values" | "sealed"): Schema<Map<string, string>> {
  const texts = anyMap()
    .superRefine((map, context) => {
      for (const [key, value] of map) {
        const [message, remedy] = flawIn(key, value, field === "sealed") ?? [];
        const params = { remedy, isKey: true };
        if (message) context.addIssue({ code: "custom", message, params, path: [key] });
      }
    })
    .transform((map) => new Map([...map].map(([key, value]) => [key, textOf(value) ?? ""])));
  return writtenAs({ type: "map", item: text(), key: secretKey() }, texts);
}

function flawIn(
  key: string,
  value: Value,
  isSealed: boolean,
): [message: string, remedy: string] | undefined {
  if (!KEY.test(key)) return ["this is not a key", `${KEY_REMEDY} Put a space after the colon.`];
  if (value === null) {
    return ["this key has no value", 'Give it one. Quote a value that holds "," or "#".'];
  }
  const given = textOf(value);
  if (given === undefined) return ["this key's value is not text", "Quote it."];
  if (!isSealed || looksSealed(given)) return undefined;
  return ["this key's value is not sealed", 'Give what "tend secret seal" prints for it.'];
}

const RECIPE = fields({
  length: wholeNumber(8, 4096).default(32).describe("How many characters it has."),
  characters: oneOf("alphanumeric", "hex", "digits", "printable")
    .default("alphanumeric")
    .describe("What they are drawn from. `printable` adds all of ASCII's punctuation."),
});

const VAULT = fields({
  path: matching(VAULT_PATH, "the path of a secret", "Write it like secret/data/db.", {
    pattern: /\//,
  }).describe("As in Vault's API: `MOUNT/data/NAME` for KV version 2, and `MOUNT/NAME` for 1."),
  secret: objectName()
    .default("vault")
    .describe("The Secret of this namespace that has Vault's address and credentials."),
  every: duration()
    .refine((ms) => ms >= 100, because("it is too short", "Use at least 100ms."))
    .prefault("1m")
    .describe("How often it is read again."),
});

export type Recipe = Infer<typeof RECIPE>;
export type VaultSource = Infer<typeof VAULT>;

export const Secret = defineKind({
  name: "Secret",
  scope: "namespaced",
  summary: "Values that are stored encrypted, sent only to some nodes, and hidden in all output.",
  example: `
    apiVersion: v1alpha
    kind: Secret
    metadata: { name: db }
    spec:
      target: { groups: [db] }
      values: { password: s3cret }
      generate:
        replication_key: { length: 48 }
  `,
  notes: [
    "Templates read a value as `secrets.NAME.KEY`. It is text, and never a template itself.",
    `\`tend get\` prints \`${PLACEHOLDER}\` for each of \`values\`. Applied again, that keeps ` +
      "the stored value.",
    "The sources can be combined. A key that the manifest gives wins over one from Vault.",
    "It raises `secret/rotated`, and for Vault `secret/changed`, `secret/unavailable` and " +
      "`secret/recovered`.",
  ],
  status: {
    conditions: "`Ready`, whose reason is `Stored`, `Loaded`, `VaultFailed` or `Undecryptable`.",
    keys: "The keys that have a value.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof SecretStatus, string>,
  spec: fields({
    target: TARGET.describe("The nodes that may read it. With `{nodes: []}`, none may."),
    values: textsByKey("values").optional().describe("Values as they are."),
    sealed: textsByKey("sealed")
      .optional()
      .describe("Values from `tend secret seal`, which are safe in git."),
    generate: mapOf(RECIPE, secretKey())
      .optional()
      .describe("Random values, made once and kept until `tend secret rotate`."),
    vault: VAULT.optional().describe("A secret in HashiCorp Vault, all of whose keys are loaded."),
  })
    .refine(
      ({ values, sealed, generate, vault }) =>
        (values ?? sealed ?? generate ?? vault) !== undefined,
      because("it has no values", "Give one of values, sealed, generate and vault."),
    )
    .refine(
      ({ values, sealed, generate }) => {
        const keys = [values, sealed, generate].flatMap((map) => keysOf(map));
        return new Set(keys).size === keys.length;
      },
      because("a key is in more than one of values, sealed and generate", "Keep it in one."),
    ),
});

export type SecretSpec = SpecOf<typeof Secret>;

export interface SecretStatus {
  observedGeneration: number;
  conditions: Condition[];
  keys: string[];
}

/** A Secret's spec as it is stored and shown. */
export function withPlaceholders(spec: ValueMap): ValueMap {
  const values = spec.get("values") ?? null;
  if (values === null) return spec;
  const hidden = new Map(keysOf(values).map((key) => [key, PLACEHOLDER]));
  return new Map(spec).set("values", hidden);
}

function keysOf(map: unknown): string[] {
  return isMap(map) ? [...map.keys()] : [];
}
