import type { State } from "../state/state.ts";

const AT_ONCE = 16;

/** Stores those of these files that the cluster lacks. They are given by digest. */
export async function upload(
  state: State,
  contents: ReadonlyMap<string, Uint8Array>,
): Promise<void> {
  const missing = await state.blobs.retain(
    [...contents.keys()].filter((digest) => !state.isReferenced(digest)),
  );
  while (missing.length > 0) {
    const next = missing.splice(0, AT_ONCE).flatMap((digest) => contents.get(digest) ?? []);
    await Promise.all(next.map((content) => state.putFile(content)));
  }
}
