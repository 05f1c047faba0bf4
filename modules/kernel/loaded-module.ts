// A module in the running kernel. Its id is its name, with "_" for "-" as the kernel has it.
import { existsSync } from "node:fs";
import { release } from "node:os";
import { basename } from "node:path";
import { Problem } from "../../apis/problem.ts";
import type { Change, Host, ResourceKind } from "../../engine/module/index.ts";
import { textIfThere } from "../system/text-files.ts";
import { runTool, tryTool } from "../system/tools.ts";

export interface ModuleState {
  isBuiltIn: boolean;
}

export const LOADED_MODULE: ResourceKind<ModuleState> = {
  name: "kernelModule",
  read: readModule,
  write,
  view: ({ id, after }) => ({ lines: [`${after ? "load" : "unload"} kernel module ${id}`] }),
  doubtOf: ({ id, after }) => (after ? `depends on the kernel module ${id}` : undefined),
  undo: { objection: ({ id, after }) => (!after && isInUse(id) ? "it is in use" : undefined) },
};

export function idOfModule(name: string): string {
  return name.replaceAll("-", "_");
}

export function readModule(id: string): ModuleState | null {
  if (existsSync(`/sys/module/${id}/initstate`)) return { isBuiltIn: false };
  // One that is built in shows in /sys only if it has parameters or a version.
  if (existsSync(`/sys/module/${id}`)) return { isBuiltIn: true };
  const builtIn = textIfThere(`/lib/modules/${release()}/modules.builtin`)?.split("\n") ?? [];
  const isListed = builtIn.some((path) => idOfModule(basename(path, ".ko")) === id);
  return isListed ? { isBuiltIn: true } : null;
}

export async function requireLoadable(id: string, host: Host): Promise<void> {
  const { rc } = await tryTool(["modprobe", "--dry-run", "--ignore-install", "--", id], host);
  if (rc === 0) return;
  throw new Problem({
    code: "NotFound",
    message: `there is no module ${id} for the kernel ${release()}`,
    remedy: "Correct the name, or install the package that has it in an earlier step.",
  });
}

function isInUse(id: string): boolean {
  return Number(textIfThere(`/sys/module/${id}/refcnt`) ?? 0) > 0;
}

async function write({ id, after }: Change<ModuleState>, host: Host): Promise<void> {
  await runTool(["modprobe", ...(after ? [] : ["--remove"]), "--", id], host);
  if ((readModule(id) === null) === (after === null)) return;
  throw new Problem({
    code: "StepFailed",
    message: `modprobe succeeded, but ${id} is ${after ? "not" : "still"} loaded`,
    remedy: "Name the module itself and not an alias, and look for a rule in /etc/modprobe.d.",
  });
}
