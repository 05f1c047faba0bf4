// Large blobs in a folder that all control peers share. The store has only their paths.
import { randomUUID } from "node:crypto";
import { open, readFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf, Problem } from "../../apis/problem.ts";

export interface Volume {
  path: string;
  /** In bytes. Smaller blobs stay in the store. */
  over: number;
}

/** Each write has a file of its own, so that a sweep of an earlier one cannot take it. */
export async function writeToVolume(
  volume: Volume,
  digest: string,
  content: Buffer,
): Promise<string> {
  const path = join(volume.path, `${digest}.${randomUUID()}`);
  try {
    const file = await open(path, "wx", 0o600);
    await file
      .writeFile(content)
      .then(() => file.sync())
      .finally(() => file.close());
    const folder = await open(dirname(path), "r");
    await folder.sync().finally(() => folder.close());
    return path;
  } catch (cause) {
    await removeFromVolume(path);
    throw unusable("write to", cause);
  }
}

export function readFromVolume(path: string): Promise<Buffer> {
  return readFile(path).catch((cause: unknown) => Promise.reject(unusable("read from", cause)));
}

/** One that stays behind costs only room. */
export async function removeFromVolume(path: string): Promise<void> {
  await rm(path, { force: true }).catch(() => undefined);
}

function unusable(action: string, cause: unknown): Problem {
  return new Problem({
    code: "Environment",
    message: `a control peer cannot ${action} the store's volume: ${messageOf(cause)}`,
    remedy: "Mount the same volume at that path on every control peer.",
    cause,
  });
}
