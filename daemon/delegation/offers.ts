import type { Cache } from "../state/cache.ts";
import { groupOf } from "../state/table.ts";
import { isOpen } from "./standing.ts";

/** Of runs, and of plans. A node hears of the rest as it finishes these. */
const MOST_LISTED = 10;

/** For each node, the delegated steps that wait for it or that it is performing. */
export class Offers {
  private readonly cache: Cache;
  /** By id, the node of each that is open. */
  private readonly open = new Map<string, string>();

  constructor(cache: Cache, onChange: (node: string) => void) {
    this.cache = cache;
    cache.delegations.subscribe((id) => {
      const record = cache.delegations.get(id);
      const node = record?.node ?? this.open.get(id);
      if (isOpen(record)) this.open.set(id, record.node);
      else this.open.delete(id);
      if (node !== undefined) onChange(node);
    });
  }

  /** Oldest first, so that one which has been listed stays listed until it is over. */
  to(node: string): { id: string; isPlan: boolean }[] {
    const { delegations, jobs } = this.cache;
    const all = [...this.open]
      .flatMap(([id, at]) => (at === node ? (delegations.row(id) ?? []) : []))
      .sort((a, b) => a.createRevision - b.createRevision)
      .map(({ id }) => ({ id, isPlan: jobs.get(groupOf(id))?.isPlan ?? false }));
    return [false, true].flatMap((isPlan) =>
      all.filter((it) => it.isPlan === isPlan).slice(0, MOST_LISTED),
    );
  }
}
