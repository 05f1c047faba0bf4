import { entriesOf } from "../history.ts";
import { groupBy, type Checker } from "./checker.ts";

/** The hosts say which Runs they performed, and each Run says which due time it is for. */
export const instants: Checker = (history) => {
  const performed = new Set(entriesOf(history, "diary").map(({ run }) => run));
  const runs = entriesOf(history, "run").filter(({ starter }) => starter === "cron");
  const byInstant = [...groupBy(runs, ({ cause }) => cause)];
  return {
    observations: byInstant.filter(([, all]) => all.some((it) => performed.has(it.name))).length,
    of: "instants performed",
    violations: byInstant.flatMap(([instant, all]) => {
      const done = all.filter(({ name }) => performed.has(name)).length;
      return all.length > 1
        ? [`${instant} has ${all.length} Runs, and hosts performed ${done}`]
        : [];
    }),
  };
};
