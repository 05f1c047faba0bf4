// What OpenTofu would go through with, and is seldom meant.
import { statSync } from "node:fs";
import { join } from "node:path";
import { Problem } from "../../apis/problem.ts";
import type { Spec } from "./parameters.ts";

const UNDECLARED = /does\s+not\s+declare\s+a\s+variable\s+named\s+"([^"]+)"/g;
const MOST_NAMED = 5;

/** OpenTofu only warns, and would go on with the default of the one that was meant. */
export function refuseUndeclared(printed: string, { vars }: Spec): void {
  const name = Array.from(printed.matchAll(UNDECLARED), ([, it = ""]) => it).find((it) =>
    vars?.has(it),
  );
  if (name === undefined) return;
  throw new Problem({
    code: "InvalidValue",
    message: `the configuration declares no variable "${name}"`,
    remedy: 'Check the spelling, or add a "variable" block for it.',
  });
}

/** To start from nothing would make all of it a second time. */
export function refuseStrayState({ name, state }: Spec, root: string): void {
  const path = join(root, "terraform.tfstate");
  if (!statSync(path, { throwIfNoEntry: false })?.size) return;
  throw new Problem({
    code: "Refused",
    message: `the folder has a terraform.tfstate, and tend has no state "${name}" to ${state === "absent" ? "destroy" : "go on from"}`,
    remedy: `Store it with "tend opentofu push ${name} FILE", and take it out of the folder.`,
  });
}

export function refuseDestruction(doomed: string[]): void {
  if (doomed.length === 0) return;
  const more = doomed.length > MOST_NAMED ? ` and ${doomed.length - MOST_NAMED} more` : "";
  throw new Problem({
    code: "Refused",
    message: `the plan would destroy ${doomed.slice(0, MOST_NAMED).join(", ")}${more}`,
    remedy: 'If that is meant, give "allowDestroy: true".',
  });
}
