// `maxDisrupted`. One write takes a node's slot in all its groups, so overlapping groups cannot
// deadlock. Nodes that wait for each other take their slots together, for the same reason.
import type { Hindrance, Reply } from "../../apis/pleas.ts";
import { Problem } from "../../apis/problem.ts";
import { batchOf, isOwed } from "../runs/gates.ts";
import { hasNodeEnded, jobId } from "../runs/run-records.ts";
import { ONLY, type Cache } from "../state/cache.ts";
import { splitId, type SlotHold, type SlotsRecord } from "../state/records.ts";
import type { Amendment } from "../state/state.ts";
import type { Transaction } from "../store/store.ts";
import { budgetsIn, isBudgeted, type Budget } from "./budgets.ts";
import { GRANTED, jobOf, someOf, type Hearing, type Petition } from "./petition.ts";

/** Stands for the run's name where there is no run. */
const REPAIR = "repair";
const MOST_HOLDS_OF_NODE = 100;

/** Without what was only kept free for a node whose part has ended. */
export function slotsIn(cache: Cache): SlotsRecord {
  const slots: SlotsRecord = {};
  for (const [node, holds] of Object.entries(cache.slots.get(ONLY) ?? {})) {
    const standing = Object.entries(holds).filter(
      ([taskBook, hold]) => hold.isUsed || isAtWork(cache, node, taskBook, hold),
    );
    if (standing.length > 0) slots[node] = Object.fromEntries(standing);
  }
  return slots;
}

/** The nodes whose slots no run that is under way will free. */
export function leftDisrupted(cache: Cache): string[] {
  return Object.entries(slotsIn(cache))
    .filter(([node, holds]) =>
      Object.entries(holds).some((hold) => !isAtWork(cache, node, ...hold)),
    )
    .map(([node]) => node);
}

export function isAtWork(cache: Cache, node: string, taskBook: string, hold: SlotHold): boolean {
  const job = jobOfHold(taskBook, hold);
  return cache.jobs.row(job) !== undefined && !hasNodeEnded(cache, job, node);
}

/** A node may be called `constructor`. */
export function holdsOn(slots: SlotsRecord, node: string): SlotsRecord[string] {
  return (Object.hasOwn(slots, node) && slots[node]) || {};
}

export const hearSlot: Hearing<"slot"> = (_plea, petition) => {
  const { state, node } = petition;
  const { cache } = state;
  return state.amend("slots", (): Amendment<Reply> => {
    const { taskBook, run, party } = claimantOf(petition);
    const slots = slotsIn(cache);
    const own = holdsOn(slots, node);
    const wanted = party.filter((it) => isBudgeted(state.world, it));
    const newcomers = wanted.filter((it) => !holdsOn(slots, it)[taskBook]);
    // A run inherits the hold of one that failed, and takes over that of a repair.
    const held = own[taskBook]?.run === REPAIR && run !== REPAIR ? undefined : own[taskBook];
    if (!wanted.includes(node) || (newcomers.length === 0 && held?.isUsed)) {
      return { result: GRANTED };
    }
    if (Object.keys(own).length >= MOST_HOLDS_OF_NODE) throw tooManyHolds(node);
    for (const budget of budgetsIn(state.world)) {
      const hindrance = hindranceIn(budget, wanted, slots, cache);
      if (hindrance) return { result: hindrance };
    }

    const hold = { run, isUsed: false, since: new Date().toISOString() };
    for (const other of newcomers) slots[other] = { ...holdsOn(slots, other), [taskBook]: hold };
    slots[node] = { ...own, [taskBook]: { ...(held ?? hold), isUsed: true } };
    const guards = [
      cache.slots.unchanged(ONLY),
      cache.head.unchanged(ONLY),
      cache.results.unchanged(`${petition.job}/${node}`),
    ];
    return { guards, operations: [cache.slots.put(ONLY, slots)], result: GRANTED };
  });
};

export const hearUnslot: Hearing<"unslot"> = (_plea, { state, node, taskBook }) =>
  state.amend("slots", () => ({
    ...freeing(state.cache, node, taskBook, ({ run }) => run === REPAIR),
    result: GRANTED,
  }));

/** The write that ends a TaskBook's hold on a node, if it has one that `isMeant`. */
export function freeing(
  cache: Cache,
  node: string,
  taskBook: string,
  isMeant: (hold: SlotHold) => boolean,
): Transaction {
  const stored = holdsOn(cache.slots.get(ONLY) ?? {}, node)[taskBook];
  if (!stored || !isMeant(stored)) return { guards: [], operations: [] };

  const all = Object.entries(slotsIn(cache)).flatMap(([name, holds]) => {
    const kept = Object.entries(holds).filter(([it]) => name !== node || it !== taskBook);
    return kept.length > 0 ? [[name, Object.fromEntries(kept)] as const] : [];
  });
  return {
    guards: [cache.slots.unchanged(ONLY)],
    operations: [cache.slots.put(ONLY, Object.fromEntries(all))],
  };
}

function claimantOf(petition: Petition): { taskBook: string; run: string; party: string[] } {
  const { state, node, job: id } = petition;
  if (id === "") return { taskBook: jobId(splitId(petition.taskBook)), run: REPAIR, party: [node] };

  const job = jobOf(petition);
  const { namespace, name: run } = splitId(id);
  const mates = job.isGang ? batchOf(job, node) : [];
  const party = [node, ...mates.filter((it) => !hasNodeEnded(state.cache, id, it))];
  return { taskBook: `${namespace}/${job.taskBook}`, run, party: [...new Set(party)] };
}

function hindranceIn(
  { group, most, members }: Budget,
  wanted: string[],
  slots: SlotsRecord,
  cache: Cache,
): Hindrance | undefined {
  const holders = Object.keys(slots).filter((it) => members.has(it));
  const added = wanted.filter((it) => members.has(it) && !holders.includes(it));
  if (added.length === 0 || holders.length + added.length <= most) return undefined;

  const others = holders.filter((it) => !wanted.includes(it)).sort();
  const held = others.map((it) => `${it} (${reasonsOf(it, slots, cache).join(", ")})`);
  const [first] = others;
  return first === undefined
    ? { waitingFor: `room for its batch in the group ${group}`, remedy: "Run it again." }
    : {
        waitingFor: `a slot in the group ${group}, held by ${someOf(held)}`,
        remedy: `Have ${first} converge, or free its slot with "tend release ${first}". Then retry.`,
      };
}

function reasonsOf(node: string, slots: SlotsRecord, cache: Cache): string[] {
  return Object.entries(holdsOn(slots, node)).map(([taskBook, hold]) => {
    if (hold.run === REPAIR) return `repair of ${splitId(taskBook).name}`;
    if (isAtWork(cache, node, taskBook, hold)) return `in ${hold.run}`;
    return `${isOwed(cache, jobOfHold(taskBook, hold), node) ? "lost" : "failed"} in ${hold.run}`;
  });
}

function jobOfHold(taskBook: string, { run }: SlotHold): string {
  return jobId({ namespace: splitId(taskBook).namespace, name: run });
}

function tooManyHolds(node: string): Problem {
  const message = `${MOST_HOLDS_OF_NODE} TaskBooks have left ${node} disrupted`;
  return new Problem({ code: "LimitExceeded", message, remedy: `Run "tend release ${node}".` });
}
