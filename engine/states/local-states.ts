// Without a cluster, states are files. The lock on the state folder keeps other runs out.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { PleaOf } from "../../apis/pleas.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { summaryOf } from "../../apis/tofu-state.ts";

export function localStatePath(stateFolder: string, namespace: string, name: string): string {
  return join(stateFolder, "opentofu", "states", namespace, `${name}.tfstate`);
}

export function readLocalState(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

export function saveLocalState(path: string, { content, unlocks }: PleaOf<"saveState">): void {
  if (content === undefined) return;
  if (unlocks && summaryOf(content)?.isEmpty) rmSync(path, { force: true });
  else writePrivateFile(path, content);
}
