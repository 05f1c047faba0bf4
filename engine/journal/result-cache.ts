import { readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { writePrivateFile } from "../../apis/private-file.ts";
import { decodeMap, encodeValue } from "../../apis/values/codec.ts";
import type { ValueMap } from "../../apis/values/value.ts";

const MOST_FILES = 10_000;

export interface CachedResult {
  values: ValueMap;
  /** On the wall clock. */
  expiresAt: number;
}

/**
 * What the steps of computed values found. Each is a file whose time is when it expires. One that
 * cannot be read or written is simply worked out again.
 */
export class ResultCache {
  private readonly folder: string;
  private readonly isReadOnly: boolean;
  private hasEvicted = false;

  constructor(stateFolder: string, { isReadOnly }: { isReadOnly: boolean }) {
    this.folder = join(stateFolder, "computed");
    this.isReadOnly = isReadOnly;
  }

  get(key: string, lifetimeMs: number): CachedResult | undefined {
    try {
      const path = join(this.folder, key);
      const expiresAt = Math.round(statSync(path).mtimeMs);
      const remainingMs = expiresAt - Date.now();
      // More than a lifetime remains if the clock has been put back.
      if (remainingMs <= 0 || remainingMs > lifetimeMs) return undefined;
      return { values: decodeMap(readFileSync(path, "utf8")), expiresAt };
    } catch {
      return undefined;
    }
  }

  set(key: string, { values, expiresAt }: CachedResult): void {
    if (this.isReadOnly) return;
    try {
      const path = join(this.folder, key);
      writePrivateFile(path, encodeValue(values));
      utimesSync(path, new Date(), new Date(expiresAt));
      if (!this.hasEvicted) this.evict();
    } catch {
      // The value has been found, and a full disk should not fail its readers.
    }
  }

  private evict(): void {
    this.hasEvicted = true;
    const files = readdirSync(this.folder)
      .map((name) => join(this.folder, name))
      .map((path) => ({ path, expiresAt: statSync(path).mtimeMs }))
      .sort((a, b) => b.expiresAt - a.expiresAt);
    for (const [index, { path, expiresAt }] of files.entries()) {
      if (index >= MOST_FILES || expiresAt < Date.now() - 60_000) rmSync(path, { force: true });
    }
  }
}
