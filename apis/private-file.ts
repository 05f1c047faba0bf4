import { closeSync, fsyncSync, mkdirSync, openSync, renameSync, writeFileSync } from "node:fs";
import { mkdir, open, rename } from "node:fs/promises";
import { dirname } from "node:path";
import { threadId } from "node:worker_threads";

/** Replaces one of tend's own files, whole and durably, readable by its owner alone. */
export function writePrivateFile(path: string, content: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const temporary = `${path}.${process.pid}-${threadId}.tmp`;
  synced(openSync(temporary, "w", 0o600), (file) => writeFileSync(file, content));
  renameSync(temporary, path);
  syncFolder(dirname(path));
}

/** The same, for a thread that must not wait for the disk. Writes to one path must take turns. */
export async function writePrivateFileLater(path: string, content: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const temporary = `${path}.tmp`;
  const file = await open(temporary, "w", 0o600);
  await file
    .writeFile(content)
    .then(() => file.sync())
    .finally(() => file.close());
  await rename(temporary, path);
  const folder = await open(dirname(path), "r");
  await folder.sync().finally(() => folder.close());
}

/** Makes the names in a folder durable. */
export function syncFolder(folder: string): void {
  synced(openSync(folder, "r"));
}

function synced(descriptor: number, write?: (descriptor: number) => void): void {
  try {
    write?.(descriptor);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
