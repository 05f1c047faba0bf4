// Objects as they are stored, and what has been asked of them.
import type { Metadata } from "../../../apis/object.ts";
import type { ProblemData } from "../../../apis/problem.ts";
import type { Source } from "../../../apis/values/source.ts";

/** What a user wrote, apart from metadata. */
export interface Body {
  spec: string;
  source?: Source;
  files?: Readonly<Record<string, string>>;
  /** The commits that its included files are from, by a source such as `infra@v1`. */
  includes?: Readonly<Record<string, string>>;
  /** A TaskBook's `--var`s, as the text of a map. */
  overrides?: string;
  /** A Secret's values. Its spec has only placeholders. */
  encrypted?: {
    format: number;
    values: EncryptedValue[];
    /** Why the last read from Vault failed. */
    problem?: ProblemData;
  };
}

export interface Ciphertext {
  /** Which of the keyring's keys for Secrets it is under. */
  keyNumber: number;
  /** In base64. */
  bytes: string;
}

export interface EncryptedValue extends Ciphertext {
  key: string;
  /** The field of the spec that it comes from. */
  origin: "values" | "sealed" | "generate" | "vault";
  /** Random, and the same for as long as the value is. */
  version: string;
}

export interface ObjectRecord {
  kind: string;
  metadata: Metadata & { uuid: string; generation: number; createdAt: string };
  body: Body;
  /** A large body is stored as this blob instead, and the cache puts it back. */
  bodyBlob?: string;
}

/** Its id is that of the object that is paused. */
export interface PauseRecord {
  reason: string;
  by: string;
  until: string;
}

/** Its id is that of a Repository, as `namespace/name`, and then `asked`, `answered` or `approved`. */
export interface SyncRecord {
  /** Of an answer: the store's revision at the request. */
  revision?: number;
  /** Of an approval. */
  commit?: string;
  generation?: number;
  by?: string;
}
