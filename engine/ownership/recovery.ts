import { movesOf, type Past } from "../journal/journal.ts";
import type { Estate } from "./estate.ts";
import { originalsIn } from "./holdings.ts";
import type { BookRecord, Stake } from "./model.ts";
import { UnderWay } from "./under-way.ts";

/**
 * A run that was cut off has not written its record. What it found on the host is taken from the
 * journal, and its claims are idle until a run makes them again.
 */
export function recoverRecord(estate: Estate, blank: BookRecord): void {
  const { taskBook } = blank;
  const { records, journal, catalog } = estate;
  const underWay = new UnderWay(records, taskBook);
  const { journalKey } = underWay;
  if (journalKey === undefined) return;

  const past = journal.find(({ key }) => key === journalKey);
  if (past && movesOf(past).length === 0) {
    underWay.clear();
    return;
  }
  if (past) clearAwayPrepared(past, estate);
  const record = records.read(taskBook) ?? blank;
  const stakes = new Map(record.stakes.map((stake) => [stake.key, stake]));
  const moves =
    past && (record.changedBy !== journalKey || record.isRecovered) ? movesOf(past) : [];
  for (const move of moves.map((it) => catalog.contents.fetch(it))) {
    const originals = originalsIn(move, catalog);
    for (const stake of move.stakes) {
      const old = stakes.get(stake.key);
      const isOwn = stake.trail !== "" && !move.undoing && move.obstacle === undefined;
      const original = old?.original ?? originals.get(stake.key);
      const latest: Stake | undefined = isOwn ? { ...stake, original } : old;
      if (latest?.standing === "held") stakes.set(stake.key, { ...latest, standing: "idle" });
    }
  }
  records.write({
    ...record,
    stakes: [...stakes.values()],
    changedBy: journalKey,
    isRecovered: true,
  });
  underWay.clear();
}

function clearAwayPrepared({ inFlight }: Past, { catalog, stateFolder }: Estate): void {
  if (inFlight?.intent.type !== "moves") return;
  const { moves, expected } = inFlight.intent;
  for (const { stakes } of expected ? [...moves, ...expected.flatMap((it) => it.moves)] : []) {
    catalog.kindOf(stakes[0]).ahead?.clearAway(stakes[0].id, stateFolder);
  }
}
