import type { Cache } from "../state/cache.ts";
import type { ObjectRecord } from "../state/records.ts";
import { idOf } from "./inventory.ts";

interface Synced {
  commit: string;
  generation: number;
  warnings: string[];
  isUnfinished?: boolean;
}

/**
 * What the leader remembers of a Repository's last sync, to spare the next most of its work. The
 * cache makes a new record at each write, so one that is the very same has not been touched.
 */
export class Memory {
  /** For an object that includes from it, the commits that were found to change none of its files. */
  readonly examined = new WeakMap<ObjectRecord, string>();
  private last: Synced | undefined;
  private objects: { record: ObjectRecord; digest: string }[] = [];

  remember(
    cache: Cache,
    synced: Synced,
    written: readonly ObjectRecord[],
    digests: ReadonlyMap<string, string>,
  ): void {
    this.last = synced;
    this.objects = written.map((record) => {
      const stored = cache.objects.get(idOf(record));
      const isSame = stored && JSON.stringify(stored.metadata) === JSON.stringify(record.metadata);
      return { record: isSame ? stored : record, digest: digests.get(idOf(record)) ?? "" };
    });
  }

  /** The warnings of the last sync, if doing it again could change nothing. */
  warningsIfCurrent(cache: Cache, commit: string, generation: number): string[] | undefined {
    const isSame = this.last?.commit === commit && this.last.generation === generation;
    const isIntact = isSame && this.objects.every(({ record }) => isStored(cache, record));
    return isIntact && !this.last?.isUnfinished ? this.last?.warnings : undefined;
  }

  /** Leaves out those with includes, whose files depend on more than their manifest. */
  recordsByDigest(cache: Cache): Map<string, ObjectRecord> {
    const intact = this.objects.filter(
      ({ record }) => isStored(cache, record) && !record.body.includes,
    );
    return new Map(intact.map(({ record, digest }) => [digest, record]));
  }
}

export function isStored(cache: Cache, record: ObjectRecord): boolean {
  return cache.objects.get(idOf(record)) === record;
}
