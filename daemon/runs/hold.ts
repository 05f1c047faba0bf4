// After a restore, the cluster starts nothing by itself until an operator has had a look.
import type { ProblemData } from "../../apis/problem.ts";
import { HOLD_KIND } from "../../apis/restraints.ts";
import { objectId, type PauseRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Tables } from "../state/tables.ts";

/** Its id among the pauses. */
export const HOLD = objectId({ kind: HOLD_KIND, namespace: "", name: "" });
const FOR_GOOD = "9999-12-31T00:00:00.000Z";

export function newHold(by: string, backupTime: string): PauseRecord {
  return { by, reason: `restored from a backup of ${backupTime}`, until: FOR_GOOD };
}

export function holdOf({ pauses }: Tables): ProblemData | undefined {
  const hold = pauses.get(HOLD);
  return (
    hold && {
      code: "Paused",
      message: `the cluster is paused, since it was ${hold.reason}`,
      remedy: 'See that its objects are as they should be, and run "tend resume".',
    }
  );
}

/** Returns whether there was one. */
export async function endHold(state: State): Promise<boolean> {
  const { pauses } = state.cache;
  await state.sync();
  return pauses.row(HOLD) ? state.commit({ guards: [], operations: [pauses.remove(HOLD)] }) : false;
}
