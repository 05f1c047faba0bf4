import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync } from "node:fs";
import { rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

const MOST_WALKS = 5;

/** A new folder, which the caller removes. */
export function makeFolder() {
  return realpathSync(mkdtempSync(join(tmpdir(), "tend-test-")));
}

/**
 * A process that is ending may write one last file, such as its status. Node's own retries do not
 * list a folder again, and so never get rid of that.
 */
export function removeFolder(folder: string) {
  for (let walk = 1; ; walk++) {
    try {
      return rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    } catch (error) {
      if (walk === MOST_WALKS || (error as NodeJS.ErrnoException).code !== "ENOTEMPTY") throw error;
    }
  }
}

/** A new folder holding these files, removed when the current test ends. */
export function temporaryFolder(files: Record<string, string | Uint8Array> = {}) {
  const folder = makeFolder();
  onTestFinished(() => {
    // Moved first, or a daemon would repair what it manages there as fast as that is removed.
    if (existsSync(folder)) renameSync(folder, `${folder}.spent`);
    removeFolder(`${folder}.spent`);
  });
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder: string, files: Record<string, string | Uint8Array>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}
