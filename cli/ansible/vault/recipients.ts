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
  if (!existsSync(findConfig())) {
    const remark = `as no cluster was configured, only ${localKeyPath()} opens it, for --local or when you apply it; for a Repository, have "tend secret seal -f" print it sealed for the cluster`;
    return { keys: [await localRecipient()], remark };
  }
  const cluster = await withClient({}, (client) => client.secrets.recipient());
  return {
    keys: [cluster, await localRecipient()],
    remark: `the cluster opens it, and --local does with ${localKeyPath()}`,
  };
}
