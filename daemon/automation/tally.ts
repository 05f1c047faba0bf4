// The counting and timing of one group of a Trigger's Events. It is pure, and holds no clock.
import type { SpecOf } from "../../apis/kinds/kind.ts";
import type { Trigger } from "../../apis/kinds/trigger.ts";
import type { Sighting, TallyRecord } from "./records.ts";

const DAY_MS = 86_400_000;
/** Events that never pause would otherwise put it off for ever. */
const MOST_DEBOUNCES = 10;
/** A Trigger may follow from its own Runs a few times, as a retry does. */
const MOST_RETURNS = 5;
const LONGEST_CHAIN = 50;

export type Terms = Pick<
  SpecOf<typeof Trigger>,
  "count" | "within" | "debounce" | "cooldown" | "breaker"
>;

export function isCooling({ coolsAt = -Infinity }: TallyRecord, time: number): boolean {
  return time < coolsAt;
}

export function withEvent(
  tally: TallyRecord,
  sighting: Sighting,
  time: number,
  { count, within = DAY_MS, debounce = 0 }: Terms,
): TallyRecord {
  const hits = [...tally.hits.filter((hit) => time - hit <= within), time];
  if (!tally.pending && hits.length < count) return { ...tally, hits };

  const { since = time, count: earlier = hits.length - 1 } = tally.pending ?? {};
  const dueAt = Math.min(time + debounce, since + MOST_DEBOUNCES * debounce);
  return { ...tally, hits: [], pending: { ...sighting, count: earlier + 1, since, dueAt } };
}

/** The rest of a burst falls into the cooldown, which is why that is `within` by default. */
export function afterFiring(tally: TallyRecord, now: number, terms: Terms): TallyRecord {
  const { within, cooldown = within, breaker } = terms;
  const { count, since } = firingsOf(tally, now, breaker.within);
  return {
    ...tally,
    pending: undefined,
    coolsAt: cooldown ? now + cooldown : undefined,
    fired: { count: count + 1, since },
  };
}

export function firesTooOften(tally: TallyRecord, now: number, { breaker }: Terms): boolean {
  return firingsOf(tally, now, breaker.within).count >= breaker.limit;
}

/** The loop that has brought a Trigger its own doing too often, if one has. */
export function loopIn(chain: readonly string[], trigger: string): string[] | undefined {
  const returns = chain.filter((name) => name === trigger).length;
  if (returns < MOST_RETURNS && chain.length < LONGEST_CHAIN) return undefined;
  return [...chain.slice(Math.max(0, chain.lastIndexOf(trigger))), trigger];
}

/** After this time, it is as good as none. */
export function expiryOf(tally: TallyRecord, { within = DAY_MS, breaker }: Terms): number {
  const { hits, pending, coolsAt = 0, fired } = tally;
  if (pending) return Infinity;
  return Math.max(
    coolsAt,
    ...hits.map((hit) => hit + within),
    fired ? fired.since + breaker.within : 0,
  );
}

function firingsOf(
  { fired }: TallyRecord,
  now: number,
  withinMs: number,
): { count: number; since: number } {
  return fired && now - fired.since < withinMs ? fired : { count: 0, since: now };
}
