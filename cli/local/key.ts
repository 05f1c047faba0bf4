// The key with which --local opens sealed values. A cluster's own never leaves the cluster.
import { existsSync, readFileSync } from "node:fs";
import { writePrivateFile } from "../../apis/private-file.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import { userPath } from "../../client/contexts.ts";

export function localKeyPath(): string {
  return process.env["TEND_KEY_FILE"] || userPath("local.key");
}

/** The file is one of age's, and may hold several. None if there is no such file. */
export function localIdentities(): string[] {
  const path = localKeyPath();
  if (!existsSync(path)) return [];
  const keys = attempt("read", () => readFileSync(path, "utf8")).match(/AGE-SECRET-KEY-1\w{58}/g);
  if (keys) return keys;
  const remedy = "Put the right file there, or name it in TEND_KEY_FILE.";
  throw new Problem({ code: "InvalidValue", message: `${path} holds no age key`, remedy });
}

/** Makes the key if there is none yet. */
export async function localRecipient(): Promise<string> {
  const { generateIdentity, identityToRecipient } = await import("age-encryption");
  const [known] = localIdentities();
  const identity = known ?? (await generateIdentity());
  if (!known) attempt("write", () => writePrivateFile(localKeyPath(), `${identity}\n`));
  return identityToRecipient(identity);
}

function attempt<Result>(verb: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    const message = `cannot ${verb} the key ${localKeyPath()}: ${messageOf(cause)}`;
    const remedy = "Name another place for it in TEND_KEY_FILE.";
    throw new Problem({ code: "Environment", message, remedy, cause });
  }
}
