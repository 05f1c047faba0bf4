// The engine thread's side of the lookout: one request that lasts until it is aborted.
import { once } from "node:events";
import { messageOf } from "../../../apis/problem.ts";
import { PathWatcher } from "../../../engine/drift/path-watcher.ts";
import type { LookoutMessage, Posts } from "../engine-messages.ts";

/** A file that is being written stirs its watch this often, not at each write. */
const GATHER_MS = 10;
const RENEW_EVERY_MS = 60_000;

export async function lookOut(
  posts: Posts,
  signal: AbortSignal,
  send: (message: LookoutMessage) => void,
): Promise<undefined> {
  const gathering = new Set<string>();
  let isTroubled = false;
  const stir = (uuid: string): void => {
    if (gathering.has(uuid)) return;
    gathering.add(uuid);
    setTimeout(() => {
      gathering.delete(uuid);
      send({ stirred: uuid });
    }, GATHER_MS);
  };
  const watcher = new PathWatcher(
    posts.flatMap(([uuid, paths]) => paths.map((path) => [path, uuid] as const)),
    {
      onChange: stir,
      onTrouble: (error) => {
        if (!isTroubled) send({ trouble: messageOf(error) });
        isTroubled = true;
      },
    },
  );
  // Nothing was waiting for what happened since the last look.
  for (const [uuid] of posts) stir(uuid);
  const renewal = setInterval(() => watcher.renew(), RENEW_EVERY_MS);
  await once(signal, "abort");
  clearInterval(renewal);
  watcher.close();
  return undefined;
}
