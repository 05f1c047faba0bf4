import type { Origin } from "../contract.ts";

/** Each path that a template includes, and then the same from that template's own folder. */
export function withSiblings(paths: readonly string[], { folder = "." }: Origin): string[] {
  return paths.flatMap((path) => (folder === "." ? path : [path, `${folder}/${path}`]));
}
