import { entriesOf } from "../history.ts";
import type { Checker } from "./checker.ts";

export const convergence: Checker = (history) => {
  const states = entriesOf(history, "state");
  return {
    observations: states.length,
    of: "states",
    violations: states
      .filter(({ wanted, found }) => wanted !== found)
      .map(({ subject, wanted, found }) => `${subject}: ${found}, and not ${wanted}`),
  };
};
