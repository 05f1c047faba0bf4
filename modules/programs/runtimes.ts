import { hasTool } from "../system/tool-path.ts";

/** The quickest first. */
const RUNTIMES = ["crun", "runc"];

/** The program that runs containers without an image, if the host has one. */
export function containerRuntime(): string | undefined {
  return RUNTIMES.find(hasTool);
}
