import { readFileSync } from "node:fs";
import { writePrivateFile } from "../apis/private-file.ts";
import type { ConnectionOptions } from "./connection.ts";

/**
 * Adds the control peers that the cluster last named, kept in a file, to those that were
 * configured. So a client that knew only the first peer outlives it.
 */
export function rememberedPeers(
  path: string,
  configured: readonly string[],
): Pick<ConnectionOptions, "endpoints" | "onPeers"> {
  let remembered = attempt(() => readFileSync(path, "utf8")) ?? "";
  return {
    endpoints: [...configured, ...remembered.split("\n").filter((line) => line !== "")],
    onPeers: (peers) => {
      const learnt = peers.filter((peer) => !configured.includes(peer));
      const text = learnt.map((peer) => `${peer}\n`).join("");
      if (text !== remembered) attempt(() => writePrivateFile(path, text));
      remembered = text;
    },
  };
}

/** The file is only a hint, and its folder may be read-only. */
function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
