import { Problem } from "../../apis/problem.ts";
import { ONLY, type Cache } from "../state/cache.ts";

/** A resourceVersion is the cluster's epoch and a revision of its store. */
export function versionAt(cache: Cache, revision: number): string {
  return `${cache.cluster.get(ONLY)?.epoch ?? ""}-${revision}`;
}

export function revisionOf(cache: Cache, version: string): number {
  const revision = Number(/-(\d{1,15})$/.exec(version)?.[1]);
  if (version !== versionAt(cache, revision) || !(revision <= cache.revision)) {
    throw expired(`the resourceVersion "${version}" is not from this cluster's history`);
  }
  return revision;
}

export function expired(message: string): Problem {
  return new Problem({ code: "Expired", message, remedy: "Read the objects afresh." });
}
