import { entriesOf } from "../history.ts";
import { groupBy, type Checker } from "./checker.ts";

/** An Event that was acknowledged starts one Run, and any other at most one. */
export const triggers: Checker = (history) => {
  const runs = entriesOf(history, "run").filter(({ starter }) => starter === "trigger");
  const byEvent = groupBy(runs, ({ cause }) => cause);
  const events = entriesOf(history, "operation").filter(({ workload }) => workload === "emit");
  return {
    observations: events.filter(({ isAcknowledged }) => isAcknowledged).length,
    of: "acknowledged Events",
    violations: events.flatMap(({ id, isAcknowledged }) => {
      const count = byEvent.get(id)?.length ?? 0;
      const isRight = count === 1 || (count === 0 && !isAcknowledged);
      return isRight ? [] : [`the Event ${id} started ${count} Runs`];
    }),
  };
};
