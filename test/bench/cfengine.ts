import { existsSync } from "node:fs";
import { join } from "node:path";
import { fromDebian } from "./debian.ts";

export interface Cfengine {
  /** Holds cf-agent and cf-promises. */
  programs: string;
  env: Record<string, string>;
}

/** The installed CFEngine, or else Debian's packages. */
export function obtainCfengine(): Cfengine {
  const installed = ["/usr/bin", "/var/cfengine/bin"].find((bin) =>
    existsSync(join(bin, "cf-agent")),
  );
  if (installed) return { programs: installed, env: {} };
  const { tree, env } = fromDebian("cfengine3");
  return { programs: join(tree, "usr", "bin"), env };
}
