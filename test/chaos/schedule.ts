// Which fault strikes whom, and for how long. It follows from the seed alone.
import { randomBelow, sample, type Random } from "../../daemon/gossip/random.ts";
import { seeded } from "../daemon/gossip/simulator.ts";

/** These may keep a node from being heard. */
export const OUTAGES = [
  "power-cut",
  "crash",
  "freeze",
  "cut",
  "partition",
  "one-way",
  "full-disk",
] as const;
/** These must not. */
export const STRAINS = ["starve", "skew"] as const;
export type FaultName = (typeof OUTAGES)[number] | (typeof STRAINS)[number];

/** From less than a lease to several times what gossip takes to find a death. */
const OUTAGE_MS = [1000, 15_000] as const;
const STRAIN_MS = [8000, 20_000] as const;
const CALM_MS = [2000, 9000] as const;
const SKEWS_MS = [-3_600_000, -90_000, -7000, 7000, 90_000];
/** Two outages at once can cost the quorum. */
const SHARE_OF_PAIRS = 0.2;
const SHARE_FOR_LEADER = 0.5;

export interface Blow {
  fault: FaultName;
  /** Nodes in the order in which they are chosen, as victim and then as the far ends of its links. */
  order: string[];
  /** Whoever leads at the time goes before them. */
  isForLeader: boolean;
  forMs: number;
  skewMs: number;
}

export interface Episode {
  calmMs: number;
  blows: Blow[];
}

/** Two lanes of episodes, which run side by side. Each is long enough to fill the time. */
export function scheduleOf(seed: number, nodes: string[], totalMs: number) {
  const [outages, strains] = [seeded(2 * seed), seeded(2 * seed + 1)];
  const drawOutage = deckOf(OUTAGES, outages);
  const outageLane = laneOf(totalMs, () => ({
    calmMs: between(CALM_MS, outages),
    blows: Array.from({ length: outages() < SHARE_OF_PAIRS ? 2 : 1 }, () =>
      blowOf(drawOutage(), OUTAGE_MS, nodes, outages),
    ),
  }));
  // The first starts at once, so that even a short run starves a node which nothing else has hit.
  const strainLane = laneOf(totalMs, (index) => ({
    calmMs: index === 0 ? 0 : between(CALM_MS, strains),
    blows: [blowOf(STRAINS[index % STRAINS.length]!, STRAIN_MS, nodes, strains)],
  }));
  return [outageLane, strainLane];
}

function laneOf(totalMs: number, next: (index: number) => Episode) {
  const lane: Episode[] = [];
  for (let filledMs = 0; filledMs < totalMs;) {
    const episode = next(lane.length);
    lane.push(episode);
    filledMs += episode.calmMs + Math.max(...episode.blows.map(({ forMs }) => forMs));
  }
  return lane;
}

function blowOf(fault: FaultName, length: Range, nodes: string[], random: Random): Blow {
  return {
    fault,
    order: shuffled(nodes, random),
    isForLeader: random() < SHARE_FOR_LEADER,
    forMs: between(length, random),
    skewMs: sample(SKEWS_MS, 1, random)[0]!,
  };
}

/** Every item is drawn before any is drawn again. */
function deckOf<Item>(items: readonly Item[], random: Random) {
  let deck: Item[] = [];
  return () => {
    if (deck.length === 0) deck = shuffled(items, random);
    return deck.pop()!;
  };
}

function shuffled<Item>(items: readonly Item[], random: Random) {
  const ranked = items.map((item) => ({ item, rank: random() }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
}

type Range = readonly [least: number, most: number];

function between([least, most]: Range, random: Random) {
  return least + randomBelow(most - least, random);
}

export function isStrain(fault: string) {
  return STRAINS.some((strain) => strain === fault);
}
