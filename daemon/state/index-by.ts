import type { Row, Table } from "./table.ts";

/** Finds a table's rows by something other than their ids. */
export class IndexBy<Value> {
  private readonly table: Table<Value>;
  private readonly idsByKey = new Map<string, Set<string>>();
  private readonly keysById = new Map<string, string[]>();

  /** The table must still be empty. */
  constructor(table: Table<Value>, keysOf: (value: Value) => string[]) {
    this.table = table;
    table.subscribe((id) => {
      const value = table.get(id);
      this.remove(id);
      if (value !== undefined) this.add(id, keysOf(value));
    });
  }

  has(key: string): boolean {
    return this.idsByKey.has(key);
  }

  rows(key: string): Row<Value>[] {
    return [...(this.idsByKey.get(key) ?? [])].flatMap((id) => this.table.row(id) ?? []);
  }

  private add(id: string, keys: string[]): void {
    if (keys.length > 0) this.keysById.set(id, keys);
    for (const key of keys)
      this.idsByKey.set(key, (this.idsByKey.get(key) ?? new Set<string>()).add(id));
  }

  private remove(id: string): void {
    for (const key of this.keysById.get(id) ?? []) {
      const ids = this.idsByKey.get(key);
      ids?.delete(id);
      if (ids?.size === 0) this.idsByKey.delete(key);
    }
    this.keysById.delete(id);
  }
}
