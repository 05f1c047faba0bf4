import type { IKeyValue } from "etcd3";
import { rangeOf } from "../key-range.ts";
import type { Entry } from "../store.ts";

/** Where tend's keys lie in etcd: `PREFIX data/KEY`, and beside them `PREFIX receipts/ID`. */
export class Keyspace {
  private readonly data: string;
  private readonly receipts: string;

  constructor(prefix: string) {
    this.data = `${prefix}data/`;
    this.receipts = `${prefix}receipts/`;
  }

  key(key: string): Buffer {
    return Buffer.from(this.data + key);
  }

  range(prefix: string): { key: Buffer; range_end: Buffer } {
    const { start, end } = rangeOf(this.data + prefix);
    return { key: start, range_end: end };
  }

  receipt(id: string): Buffer {
    return Buffer.from(this.receipts + id);
  }

  entryOf(pair: IKeyValue): Entry {
    return {
      key: pair.key.toString().slice(this.data.length),
      // A copy, as a view would keep the whole response in memory.
      value: Buffer.from(pair.value),
      createRevision: Number(pair.create_revision),
      modRevision: Number(pair.mod_revision),
    };
  }
}
