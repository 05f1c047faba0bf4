// Names an unpacking, so that one which has been done is known without opening the archive.
import { LRUCache } from "lru-cache";
import { digestOf } from "../../apis/digest.ts";
import { Problem } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import { digestOfFile } from "../paths/digests.ts";
import { lookPlanned } from "../paths/kind.ts";
import { listArchive, type Listing } from "./listing.ts";
import type { Unpacking } from "./survey.ts";

export interface Summary {
  recipe: string;
  /** The names that it puts in the directory itself. */
  tops: string[];
  files: number;
}

/** A step lists an archive to check it, and then again to write it. */
const listings = new LRUCache<string, Listing>({ max: 1, ttl: 600_000, ttlAutopurge: true });

export async function recipeOf(unpacking: Unpacking, host: Host): Promise<string> {
  const { source, strip, include, exclude, keep, asked } = unpacking;
  if ("path" in source && lookPlanned(source.path, host)?.type !== "file") {
    throw new Problem({
      code: "NotFound",
      message: `there is no archive ${source.path}`,
      remedy: "Put it there in an earlier step, and leave it there: tend repairs from it.",
    });
  }
  const digest =
    "path" in source ? await digestOfFile(source.path, host) : digestOf(source.content);
  const { mode, fileMode, uid, gid } = asked;
  const said = [digest, strip, include, exclude, keep, mode, fileMode, uid, gid];
  const { isTrusted, ignoresPrograms } = unpacking;
  const isUsual = !isTrusted && !ignoresPrograms;
  return digestOf(JSON.stringify(isUsual ? said : [...said, isTrusted, ignoresPrograms]));
}

export async function listingFor(
  recipe: string,
  unpacking: Unpacking,
  host: Host,
): Promise<Listing> {
  const key = `${recipe} ${unpacking.maxSize}`;
  const listing = listings.get(key) ?? (await listArchive(unpacking, host));
  listings.set(key, listing);
  return listing;
}

export function summaryOf(recipe: string, members: Map<string, { type: string }>): Summary {
  const tops = [...members.keys()].filter((path) => !path.includes("/")).sort();
  const files = [...members.values()].filter(({ type }) => type === "file").length;
  return { recipe, tops, files };
}
