import type { ProblemData } from "../../../apis/problem.ts";
import type { EncryptedValue, ObjectRecord } from "../../state/records.ts";
import { valuesIn, type ValueMaker } from "../values.ts";
import type { Reading } from "./reader.ts";

export interface Contents {
  values: EncryptedValue[];
  problem?: ProblemData;
}

/**
 * Adds Vault's values to those that the manifest gives. After a failure the earlier ones stay,
 * unreadable, so that their readers run again only if Vault comes back with others.
 */
export function withVaultValues(
  own: EncryptedValue[],
  maker: ValueMaker,
  reading: Reading | undefined,
  earlier: ObjectRecord | undefined,
): Contents {
  const given = new Set(own.map(({ key }) => key));
  if (reading && "values" in reading) {
    const loaded = [...reading.values].filter(([key]) => !given.has(key));
    return { values: [...own, ...loaded.map(([key, value]) => maker.make(key, value, "vault"))] };
  }
  const kept = (earlier ? valuesIn(earlier.body) : []).filter(
    ({ key, origin }) => origin === "vault" && !given.has(key),
  );
  const problem = reading?.problem ?? (earlier ? earlier.body.encrypted?.problem : NOT_READ);
  return { values: [...own, ...kept], problem };
}

const NOT_READ: ProblemData = {
  code: "Environment",
  message: "the Secret has not been read from Vault yet",
  remedy: 'Wait until "tend get secrets" shows it as loaded.',
};
