import { entriesOf } from "../history.ts";
import { isStrain } from "../schedule.ts";
import { timeOf, type Checker } from "./checker.ts";

/** For a daemon to start on a busy machine, and for the news of a death to be written and seen. */
const GRACE_MS = 30_000;

/** A node may be called dead only for an outage of its own. Starving and skew are no excuse. */
export const liveness: Checker = (history) => {
  const faults = entriesOf(history, "fault");
  const isExcused = (node: string, time: number) =>
    faults.some(
      (it) =>
        !isStrain(it.fault) &&
        [it.node, ...it.others].includes(node) &&
        it.at <= time &&
        time <= it.until + GRACE_MS,
    );
  const spells = faults.filter(({ fault }) => fault === "starve");
  return {
    observations: spells.filter(
      ({ node, at, until }) => !isExcused(node, at) || !isExcused(node, until),
    ).length,
    of: "spells of starving",
    violations: entriesOf(history, "death")
      .filter(({ node, at }) => !isExcused(node, at))
      .map(({ node, at }) => `${node} was declared dead at ${timeOf(at)}`),
  };
};
