import type { Entry, Guard, Operation } from "../store/store.ts";

export interface Row<Value> {
  id: string;
  value: Value;
  /** These two tell which of two things came first, even if both have come from another store. */
  createRevision: number;
  editRevision: number;
  /** The store's own, for guards and versions. */
  modRevision: number;
}

/**
 * A record that has come from another store, and has not been written since, says when it was made
 * and last edited there. These lie between 0 and 1, and so before all that has happened here.
 */
export interface Imported {
  $revisions?: [created: number, edited: number];
}

/**
 * The cached JSON records under one key prefix, and the operations that would change them.
 * Ids are paths, and the rows that share all but the last part form a group.
 */
export class Table<Value> {
  readonly prefix: string;
  private readonly groups = new Map<string, Map<string, Row<Value>>>();
  private readonly listeners = new Set<(id: string) => void>();

  constructor(prefix: string) {
    this.prefix = prefix;
  }

  row(id: string): Row<Value> | undefined {
    return this.groups.get(groupOf(id))?.get(id);
  }

  get(id: string): Value | undefined {
    return this.row(id)?.value;
  }

  inGroup(group: string): Row<Value>[] {
    return [...(this.groups.get(group)?.values() ?? [])];
  }

  sizeOf(group: string): number {
    return this.groups.get(group)?.size ?? 0;
  }

  /** The rows of every group whose name starts with the prefix. */
  rows(groupPrefix = ""): Row<Value>[] {
    return this.groupNames(groupPrefix).flatMap((group) => this.inGroup(group));
  }

  groupNames(prefix = ""): string[] {
    return [...this.groups.keys()].filter((group) => group.startsWith(prefix));
  }

  /** The listener hears of each changed row, once all tables show the change. */
  subscribe(listener: (id: string) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  put(id: string, value: Value): Operation {
    return { kind: "put", key: this.prefix + id, value: Buffer.from(JSON.stringify(value)) };
  }

  remove(id: string): Operation {
    return { kind: "delete", key: this.prefix + id };
  }

  removeGroup(group: string): Operation {
    return { kind: "deletePrefix", prefix: `${this.prefix}${group}/` };
  }

  /** Holds while the row, or its absence, is as it is cached now. */
  unchanged(id: string): Guard {
    return { key: this.prefix + id, modRevision: this.row(id)?.modRevision ?? 0 };
  }

  /** For whatever keeps the table. */
  load(
    id: string,
    loaded: { entry: Pick<Entry, "createRevision" | "modRevision">; value: unknown } | undefined,
  ): void {
    const group = this.groups.get(groupOf(id)) ?? new Map<string, Row<Value>>();
    if (loaded) {
      const { entry, value } = loaded;
      const { modRevision } = entry;
      const { $revisions } = value as Imported;
      if ($revisions) delete (value as Imported).$revisions;
      const [createRevision, editRevision] = $revisions ?? [entry.createRevision, modRevision];
      group.set(id, { id, value: value as Value, createRevision, editRevision, modRevision });
    } else {
      group.delete(id);
    }
    if (group.size > 0) this.groups.set(groupOf(id), group);
    else this.groups.delete(groupOf(id));
  }

  /** For the cache alone. */
  announce(id: string): void {
    for (const listener of [...this.listeners]) listener(id);
  }
}

export function groupOf(id: string): string {
  return id.slice(0, Math.max(0, id.lastIndexOf("/")));
}

export function nameOf(id: string): string {
  return id.slice(id.lastIndexOf("/") + 1);
}
