import { promisify } from "node:util";
import { deflate, deflateSync, inflate } from "node:zlib";
import { digestOf } from "../../apis/digest.ts";
import { MiB } from "../../apis/limits.ts";
import { Problem } from "../../apis/problem.ts";
import { type Guard, type Operation, type Store, TRANSACTION_LIMITS } from "./store.ts";
import { readFromVolume, removeFromVolume, writeToVolume, type Volume } from "./volume.ts";

const FORMAT_VERSION = 1;
/** A head of this format has only the path of a file. */
const ON_A_VOLUME = 2;
const HEADER_BYTES = 5;
/** Compressed one by one, so that two peers writing the same blob at once can mix their chunks. */
const CHUNK_BYTES = 768 * 1024;
const MAX_BLOB_BYTES = 128 * MiB;
const CACHE_BYTES = 16 * MiB;
const CACHE_ENTRIES = 20_000;
/** So much may ride along with the record that refers to it. */
const STAGED_BYTES = 64 * 1024;
const TRIES = 5;

/** Written first and at every use. Its revision tells a sweep whether the blob was touched. */
const MARKS = "blobs/marks/";
/** Written last: the format, the number of chunks and the first chunk. With it, a blob is whole. */
const HEADS = "blobs/heads/";
const CHUNKS = "blobs/chunks/";

const compress = promisify(deflate);
const decompress = promisify(inflate);

export interface Staged {
  digest: string;
  /** What has yet to be committed for it to be in the store. */
  writes: Operation[];
}

/** Content in the store, named by its digest. After `put` or `retain` it survives the next sweep. */
export class Blobs {
  private readonly store: Store;
  /** The least recently used comes first. */
  private readonly cache = new Map<string, Buffer>();
  private cachedBytes = 0;
  /** The revision of the mark of each blob that the last sweep found unreferenced. */
  private suspects = new Map<string, number>();

  constructor(store: Store) {
    this.store = store;
  }

  async put(content: Buffer, volume?: Volume): Promise<string> {
    if (content.length > MAX_BLOB_BYTES) {
      throw new Problem({
        code: "LimitExceeded",
        message: `content of ${content.length} bytes is over the store's limit of ${MAX_BLOB_BYTES / MiB} MiB`,
        remedy: "Split it, or have the nodes download it.",
      });
    }
    const digest = digestOf(content);
    for (let tries = 0; tries < TRIES; tries++) {
      const missing = await this.retain([digest]);
      if (missing.length === 0) return digest;
      const isLarge = volume && content.length > volume.over;
      const writing = isLarge ? this.writeTo(volume, digest, content) : this.write(digest, content);
      if (await writing) return digest;
    }
    throw keptChanging();
  }

  /** Like `put`, but a small blob is left to the caller's own transaction. */
  async stage(content: Buffer): Promise<Staged> {
    if (content.length > STAGED_BYTES) return { digest: await this.put(content), writes: [] };
    const digest = digestOf(content);
    return { digest, writes: [markOf(digest), headOf(digest, 1, deflateSync(content))] };
  }

  async get(digest: string): Promise<Buffer> {
    const content = this.cache.get(digest) ?? (await this.read(digest));
    return this.remember(digest, content) ? Buffer.from(content) : content;
  }

  /** Spares a later `get` its read, and says whether it is kept. The content must not change. */
  remember(digest: string, content: Buffer): boolean {
    if (content.length > CACHE_BYTES / 4) return false;
    if (!this.cache.delete(digest)) this.cachedBytes += content.length;
    this.cache.set(digest, content);
    for (const [oldest, { length }] of this.cache) {
      if (this.cachedBytes <= CACHE_BYTES && this.cache.size <= CACHE_ENTRIES) break;
      this.cache.delete(oldest);
      this.cachedBytes -= length;
    }
    return true;
  }

  /** The digests of all that are whole. */
  async list(): Promise<string[]> {
    const { entries } = await this.store.list(HEADS, { keysOnly: true });
    return entries.map(({ key }) => key.slice(HEADS.length));
  }

  /** Marks the blobs as in use, and returns the digests of those that are missing. */
  async retain(digests: string[]): Promise<string[]> {
    const wanted = [...new Set(digests)];
    if (wanted.length === 0) return [];
    const prefix = wanted.length === 1 ? HEADS + wanted.join("") : HEADS;

    for (let tries = 0; tries < TRIES; tries++) {
      const { entries } = await this.store.list(prefix, { keysOnly: true });
      const heads = new Map(entries.map((head) => [head.key.slice(HEADS.length), head]));
      const present = wanted.flatMap((digest) => heads.get(digest) ?? []);
      const guards = present.map(({ key, createRevision }) => ({ key, createRevision }));
      if (await this.touch(guards)) return wanted.filter((digest) => !heads.has(digest));
    }
    throw keptChanging();
  }

  /**
   * Deletes the blobs that were unreferenced and untouched at the last sweep and at this one, and
   * returns how many. Sweeps must be further apart than a `put` is from the commit that refers to it.
   */
  async sweep(referenced: ReadonlySet<string>, fence: Guard): Promise<number> {
    const { entries } = await this.store.list(MARKS, { keysOnly: true });
    const earlier = this.suspects;
    this.suspects = new Map();
    let deleted = 0;

    for (const { key, modRevision } of entries) {
      const digest = key.slice(MARKS.length);
      if (referenced.has(digest)) continue;
      if (earlier.get(digest) !== modRevision) {
        this.suspects.set(digest, modRevision);
        continue;
      }
      const path = pathIn((await this.store.get(HEADS + digest))?.value);
      const { committed } = await this.store.commit({
        guards: [fence, { key, modRevision }],
        operations: [
          { kind: "delete", key },
          { kind: "delete", key: HEADS + digest },
          { kind: "deletePrefix", prefix: chunkKey(digest, "") },
        ],
      });
      if (committed) deleted++;
      if (committed && path !== undefined) await removeFromVolume(path);
    }
    return deleted;
  }

  /** Returns false if one of the heads has gone meanwhile. */
  private async touch(heads: Guard[]): Promise<boolean> {
    for (let start = 0; start < heads.length; start += TRANSACTION_LIMITS.guards) {
      const guards = heads.slice(start, start + TRANSACTION_LIMITS.guards);
      const operations = guards.map(({ key }) => markOf(key.slice(HEADS.length)));
      if (!(await this.store.commit({ guards, operations })).committed) return false;
    }
    return true;
  }

  /** Returns false if a sweep took the earlier chunks meanwhile. */
  private async write(digest: string, content: Buffer): Promise<boolean> {
    const count = Math.max(1, Math.ceil(content.length / CHUNK_BYTES));
    const guards: Guard[] = [];
    if (count > 1) {
      await this.store.commit({ guards: [], operations: [markOf(digest)] });
      const mark = await this.store.get(MARKS + digest);
      if (!mark) return false;
      guards.push({ key: mark.key, createRevision: mark.createRevision });
    }

    for (let index = count - 1; index >= 0; index--) {
      const chunk = await compress(
        content.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES),
      );
      const put: Operation =
        index === 0
          ? headOf(digest, count, chunk)
          : { kind: "put", key: chunkKey(digest, index), value: chunk };
      const outcome = await this.store.commit({ guards, operations: [markOf(digest), put] });
      if (!outcome.committed) return false;
    }
    return true;
  }

  /** Returns false if another peer has stored it meanwhile. */
  private async writeTo(volume: Volume, digest: string, content: Buffer): Promise<boolean> {
    const path = await writeToVolume(volume, digest, content);
    const [key, value] = [
      HEADS + digest,
      Buffer.concat([Buffer.of(ON_A_VOLUME), Buffer.from(path)]),
    ];
    const { committed } = await this.store.commit({
      guards: [{ key, createRevision: 0 }],
      operations: [markOf(digest), { kind: "put", key, value }],
    });
    if (!committed) await removeFromVolume(path);
    return committed;
  }

  private async read(digest: string): Promise<Buffer> {
    const head = await this.valueAt(HEADS + digest, digest);
    const path = pathIn(head);
    const content = await (path === undefined
      ? this.readChunks(digest, head)
      : readFromVolume(path));
    if (digestOf(content) !== digest) throw damaged(digest);
    return content;
  }

  private async readChunks(digest: string, head: Buffer): Promise<Buffer> {
    if (head.length < HEADER_BYTES) throw damaged(digest);
    if (head[0] !== FORMAT_VERSION) {
      throw new Problem({
        code: "Environment",
        message: `the blob ${digest} has a format that this tend does not know`,
        remedy: "Upgrade tend on this peer.",
      });
    }

    const parts: Buffer[] = [];
    for (let index = 0; index < head.readUInt32BE(1); index++) {
      const chunk =
        index === 0
          ? head.subarray(HEADER_BYTES)
          : await this.valueAt(chunkKey(digest, index), digest);
      const part = await decompress(chunk, { maxOutputLength: CHUNK_BYTES }).catch(() => undefined);
      if (!part) throw damaged(digest);
      parts.push(part);
    }
    return Buffer.concat(parts);
  }

  private async valueAt(key: string, digest: string): Promise<Buffer> {
    const entry = await this.store.get(key);
    if (entry) return entry.value;
    throw new Problem({
      code: "NotFound",
      message: `the store has no blob ${digest}`,
      remedy: "Apply the manifest that uses it again.",
    });
  }
}

function pathIn(head: Buffer | undefined): string | undefined {
  return head?.[0] === ON_A_VOLUME ? head.subarray(1).toString() : undefined;
}

function chunkKey(digest: string, index: number | ""): string {
  return `${CHUNKS}${digest}/${index}`;
}

function markOf(digest: string): Operation {
  return { kind: "put", key: MARKS + digest, value: Buffer.alloc(0) };
}

function headOf(digest: string, chunkCount: number, firstChunk: Buffer): Operation {
  const header = Buffer.alloc(HEADER_BYTES, FORMAT_VERSION);
  header.writeUInt32BE(chunkCount, 1);
  return { kind: "put", key: HEADS + digest, value: Buffer.concat([header, firstChunk]) };
}

function damaged(digest: string): Problem {
  return new Problem({
    code: "Environment",
    message: `the blob ${digest} in the store does not match its digest`,
    remedy: "Check the control peers' disks, and restore the store from a backup.",
  });
}

function keptChanging(): Problem {
  return new Problem({
    code: "Conflict",
    message: "blobs were collected again and again while they were being stored",
    remedy: "Try again.",
  });
}
