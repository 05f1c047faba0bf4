import { readFileSync } from "node:fs";
import { systemCodeOf } from "../../apis/problem.ts";

export function textIfThere(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ESRCH"].includes(systemCodeOf(error) ?? "")) return undefined;
    throw error;
  }
}
