import { entriesOf } from "../history.ts";
import { isStrain } from "../schedule.ts";
import { timeOf, type Checker } from "./checker.ts";

/** For a daemon to start on a busy machine, and for the news of a death to be written. */
const GRACE_MS = 30_000;
/** Events that were held up arrive together, within this time. */
const BURST_MS = 1000;
export const EVENT_SOURCE = "the Event";

/** A node may be called dead only for an outage of its own. Starving and skew are no excuse. */
export const liveness: Checker = (history) => {
  const faults = entriesOf(history, "fault");
  const outages = faults.filter(({ fault }) => !isStrain(fault));
  const isExcused = (node: string, from: number, to = from) =>
    outages.some(
      (it) => [it.node, ...it.others].includes(node) && it.at <= to && from <= it.until + GRACE_MS,
    );
  // An Event's own time may be skewed. It was raised in the silence before it was heard of.
  const heard = entriesOf(history, "output").filter((it) => it.source.startsWith(EVENT_SOURCE));
  const silentSince = (time: number) => heard.findLast(({ at }) => at < time - BURST_MS)?.at ?? 0;

  const spells = faults
    .filter(({ fault }) => fault === "starve")
    .filter(({ node, at, until }) => !isExcused(node, at) || !isExcused(node, until));
  return {
    observations: spells.length,
    of: "spells of starving",
    violations: entriesOf(history, "death")
      .filter(({ node, at }) => !isExcused(node, silentSince(at), at))
      .map(({ node, at }) => `${node} was declared dead by ${timeOf(at)}`),
  };
};
