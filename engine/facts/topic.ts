import { readFileSync } from "node:fs";
import type { Plain } from "../../apis/values/plain.ts";

/** Facts that are gathered together. */
export interface Topic {
  names: readonly string[];
  gather(): Record<string, Plain>;
}

export function defineTopic<const Name extends string>(
  names: readonly Name[],
  gather: () => Record<NoInfer<Name>, Plain>,
): Topic {
  return { names, gather };
}

/** Empty for a file that this host lacks, or hides from this user. */
export function readIfThere(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}
