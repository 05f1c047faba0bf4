import { LIMITS } from "../../apis/limits.ts";
import type { Host } from "../module/host.ts";
import { bytesIn } from "../journal/contents.ts";
import { RETENTION } from "../journal/journal.ts";
import type { Catalog } from "./catalog.ts";
import { isRemoval, standingOfMade } from "./model.ts";
import type { Move, Original, Stake, Stakes, Standing } from "./model.ts";
import { overtakenByEdits, overtakenByRemovals } from "./overtaken.ts";
import type { Passage } from "./passage.ts";
import { isSame } from "./same.ts";
import { hasItem } from "./trail.ts";

/** Loops over what is found on the host could add idle stakes for ever. */
const MOST_IDLE = { removals: 1000, all: LIMITS.stepsInRun };

/** The stakes of one run as it goes, and what becomes of those of the run before. */
export class Holdings {
  readonly earlier: ReadonlyMap<string, Stake>;
  private made: Stake[] = [];
  private readonly withdrawn = new Set<string>();
  private readonly catalog: Catalog;
  private bytes = 0;

  constructor(earlier: readonly Stake[], catalog: Catalog) {
    this.earlier = new Map(earlier.map((stake) => [stake.key, stake]));
    this.catalog = catalog;
    for (const { original } of earlier)
      this.bytes += original && "bytes" in original ? original.bytes : 0;
  }

  /** Marks a point that `retract` and `suspend` can go back to. */
  get count(): number {
    return this.made.length;
  }

  /** `inherited` gives the original of another TaskBook's claim, for a step that has moved. */
  hold(
    stakes: Stakes,
    move: Move | undefined,
    inherited: (stake: Stake) => Original | undefined,
  ): void {
    const originals = move ? originalsIn(move, this.catalog) : undefined;
    for (const stake of stakes) {
      const old = this.earlier.get(stake.key);
      const found = originals?.get(stake.key);
      const original =
        old?.original ??
        inherited(stake) ??
        (found && !this.isRepair(stake, old) ? this.bounded(found) : undefined);
      this.made.push(original ? { ...stake, original } : stake);
    }
  }

  /** The files of a group have been restored, so what was claimed of them before holds again. */
  retract(from: number): void {
    const lasting = this.made.slice(from).filter((it) => !this.catalog.kindOf(it).isInert);
    this.made = [...this.made.slice(0, from), ...lasting];
  }

  /** Something may have undone these on purpose, as a `rescue` does, so repair must leave them. */
  suspend(from: number, isMeant: (stake: Stake) => boolean = () => true): void {
    this.made = this.made.map((stake, index) =>
      index >= from && isMeant(stake) ? { ...stake, standing: "idle" } : stake,
    );
  }

  /** Leaves to repair nothing that later steps overtook. Returns those that they edited. */
  async suspendOvertaken(host: Host): Promise<Stake[]> {
    const edited = await overtakenByEdits(this.made, this.catalog, host);
    const all = new Set([...edited, ...(await overtakenByRemovals(this.made, this.catalog, host))]);
    if (all.size > 0) this.suspend(0, (stake) => all.has(stake));
    return edited;
  }

  /** Gives up claims that another TaskBook holds against this one. */
  withdraw(stakes: Stakes): void {
    for (const { key } of stakes) this.withdrawn.add(key);
  }

  /** All stakes, in order. Only a run that is whole can tell that a step has been dropped. */
  close(passage: Passage, { isWhole }: { isWhole: boolean }): Stake[] {
    const made = new Set(this.made.map(({ key }) => key));
    const standingOf = (old: Stake): Standing => {
      if (old.lastsWith !== undefined && made.has(old.lastsWith)) return standingOfMade(old);
      if (old.standing === "orphan") return "orphan";
      // What a loop has removed may be no item next time for that very reason.
      const isDone = isRemoval(old) && hasItem(old.trail) && passage.isStillWritten(old);
      if (isWhole) return isDone || passage.wasPassedOver(old) ? "idle" : "orphan";
      return this.withdrawn.has(old.key) || !passage.isStillWritten(old) ? "idle" : old.standing;
    };

    const all = interleaved(this.made, [...this.earlier.values()], (old) => ({
      ...old,
      standing: standingOf(old),
    }));
    const idle = all.filter((it) => !made.has(it.key) && it.standing === "idle" && it.original);
    const spent = new Set([
      ...idle.filter(isRemoval).slice(0, -MOST_IDLE.removals),
      ...idle.slice(0, -MOST_IDLE.all),
    ]);
    return all.filter((it) => (it.standing === "held" || it.original) && !spent.has(it));
  }

  /** What a run puts right after a hand edit is not what was there before tend. */
  private isRepair(stake: Stake, old: Stake | undefined): boolean {
    if (old?.standing !== "held") return false;
    return isSame(this.catalog.contents.fetch(old.wish), stake.wish);
  }

  private bounded(original: Original): Original {
    if ("obstacle" in original) return original;
    if (this.bytes + original.bytes > RETENTION.bytesOfRun) return { obstacle: RETENTION.obstacle };
    this.bytes += original.bytes;
    return original;
  }
}

/**
 * Puts each earlier stake that was not made again before the next that was, so that it keeps its
 * place in a fold. Among themselves they keep their order, of which pruning takes the reverse.
 */
function interleaved(made: Stake[], earlier: Stake[], carry: (old: Stake) => Stake): Stake[] {
  const places = new Map(made.map(({ key }, index) => [key, index]));
  const carriedBefore = new Map<number, Stake[]>();
  let waiting: Stake[] = [];
  let furthest = 0;
  for (const old of earlier) {
    const place = places.get(old.key);
    if (place === undefined) waiting.push(carry(old));
    else if (waiting.length > 0) {
      furthest = Math.max(furthest, place);
      carriedBefore.set(furthest, [...(carriedBefore.get(furthest) ?? []), ...waiting]);
      waiting = [];
    }
  }
  if (carriedBefore.size === 0) return [...made, ...waiting];
  return [...made.flatMap((it, index) => [...(carriedBefore.get(index) ?? []), it]), ...waiting];
}

/** For each claim that had a part in a change, the state that it found. */
export function originalsIn(
  { stakes, change, obstacle }: Move,
  catalog: Catalog,
): Map<string, Original> {
  const originals = new Map<string, Original>();
  let state: unknown = change.before;
  for (const stake of stakes) {
    const isSure = stakes.length === 1 || obstacle !== undefined;
    const next = isSure ? undefined : catalog.tryFold([stake], state);
    if (isSure || !isSame(next, state)) {
      originals.set(
        stake.key,
        obstacle === undefined ? { state, bytes: bytesIn(state) } : { obstacle },
      );
    }
    if (next !== undefined) state = next;
  }
  return originals;
}
