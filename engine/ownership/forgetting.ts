import type { NodeDrift } from "../../apis/drift.ts";
import { Problem } from "../../apis/problem.ts";
import { secretsOf } from "../secrets/secrets.ts";
import type { Estate } from "./estate.ts";
import { bookIdOf, type Stake } from "./model.ts";
import { UnderWay } from "./under-way.ts";

export interface Forgetting {
  namespace: string;
  taskBook: string;
  /** The ids of resources, as the listing of drift has them. With none, all orphans are meant. */
  ids: readonly string[];
}

/**
 * Drops orphans from a TaskBook's record, leaves the host as it is, and returns them. No run or
 * repair of that TaskBook may be at work meanwhile.
 */
export function forgetOrphans(estate: Estate, { namespace, taskBook, ids }: Forgetting): NodeDrift {
  const bookId = bookIdOf({ namespace, name: taskBook });
  const record = estate.records.read(bookId);
  const orphans = record?.stakes.filter(({ standing }) => standing === "orphan") ?? [];
  const meant = orphans.filter(({ id }) => ids.length === 0 || ids.includes(id));
  if (!record || meant.length === 0) return { items: [] };
  if (new UnderWay(estate.records, bookId).journalKey !== undefined) {
    throw new Problem({
      code: "Conflict",
      message: `a run of ${bookId} is under way, or was cut off`,
      remedy: "Try again when one has ended.",
    });
  }

  const keys = new Set(meant.map(({ key }) => key));
  const isForgotten = ({ key, lastsWith = key }: Stake): boolean =>
    keys.has(key) || keys.has(lastsWith);
  const stakes = record.stakes.filter((stake) => !isForgotten(stake));
  const reactions = record.hasLeft && stakes.length === 0 ? [] : record.reactions;
  estate.records.write({ ...record, stakes, reactions });

  const secrets = secretsOf(estate.stateFolder, bookId);
  const items = meant
    .filter(({ isImplied }) => !isImplied)
    .map(({ step, kind, id }) => secrets.maskFields({ step, kind, id }));
  return { items: items.map((it) => ({ namespace, taskBook, status: "orphan", ...it })) };
}
