import { entriesOf } from "../history.ts";
import { groupBy, type Checker } from "./checker.ts";

/** An acknowledged set is there at once and for good. Any other is there whole, or not at all. */
export const writes: Checker = (history) => {
  const stored = groupBy(entriesOf(history, "stored"), ({ set }) => set);
  const written = entriesOf(history, "write");
  const incomplete = written.flatMap(({ set, size, isAcknowledged }) => {
    const found = stored.get(set)?.length ?? 0;
    const isRight = found === size || (found === 0 && !isAcknowledged);
    return isRight ? [] : [`${found} of the ${size} objects of ${set} are stored`];
  });
  const stale = entriesOf(history, "read")
    .filter(({ isFound }) => !isFound)
    .map(({ set }) => `a read missed ${set} after it was acknowledged`);
  return {
    observations: written.filter(({ isAcknowledged }) => isAcknowledged).length,
    of: "acknowledged sets",
    violations: [...incomplete, ...stale],
  };
};
