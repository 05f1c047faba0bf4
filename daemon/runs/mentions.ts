// The leader compiles no steps, and only looks for their keys. A false find is only slower.
import { isYamlName } from "../../apis/manifests/places.ts";
import { withinHome } from "../../apis/manifests/roles.ts";
import type { Body } from "../state/records.ts";
import type { Blobs } from "../store/blobs.ts";

export const COORDINATION = /(?:^|[\s{,])["']?(?:serial|barrier|once)["']?\s*:/;
export const REBOOT = /(?:^|[\s{,])["']?reboot["']?\s*:/;

const KEYS = [COORDINATION, REBOOT];
const found = new WeakMap<Body, Set<RegExp>>();

/** In a TaskBook's spec, or in a file that it may include. */
export async function mentions(blobs: Blobs, book: Body, key: RegExp): Promise<boolean> {
  const keys = found.get(book) ?? (await keysIn(blobs, book));
  found.set(book, keys);
  return keys.has(key);
}

async function keysIn(blobs: Blobs, { spec, files = {} }: Body): Promise<Set<RegExp>> {
  const keys = new Set(KEYS.filter((key) => key.test(spec)));
  if (!spec.includes('"include"') && !spec.includes('"role"')) return keys;
  for (const [path, digest] of Object.entries(files)) {
    if (!isYamlName(path) && !/^(?:steps|handlers)\//.test(withinHome(path))) continue;
    const text = (await blobs.get(digest)).toString().replaceAll("\0", "");
    for (const key of KEYS) if (key.test(text)) keys.add(key);
  }
  return keys;
}
