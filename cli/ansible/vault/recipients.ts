// To whose keys an import seals its Secrets.
import { existsSync } from "node:fs";
import { findConfig } from "../../../client/contexts.ts";
import { withClient } from "../../connect.ts";
import { localKeyPath, localRecipient } from "../../local/key.ts";

export interface Recipients {
  keys: string[];
  /** For the report: who can open the values, and what to do for anyone else. */
  remark: string;
}

/** Those of `--recipient`, or else the configured cluster, if any, and this user for `--local`. */
export async function recipientsOf(given: readonly string[] = []): Promise<Recipients> {
  if (given.length > 0) {
    return {
      keys: [...given],
      remark: "only the holders of the keys given by --recipient open it",
    };
  }
  const local = `--local opens it with ${localKeyPath()}`;
  if (!existsSync(findConfig())) {
    const remark = `${local}; no cluster was configured, so for one, run "tend secret seal -f secrets.yaml" or import again`;
    return { keys: [await localRecipient()], remark };
  }
  const cluster = await withClient({}, (client) => client.secrets.recipient());
  return { keys: [cluster, await localRecipient()], remark: `the cluster opens it, and ${local}` };
}
