import type { TaskBookStatus } from "../../../apis/kinds/task-book.ts";
import { toPlain } from "../../../apis/values/plain.ts";
import type { Client } from "../../../client/client.ts";
import { object } from "../../support/manifests.ts";
import { attempt, type Stage, type State } from "./workload.ts";

/** tend never tries these again by itself. Anything else it has to put right unasked. */
const FOR_AN_OPERATOR = ["Failed", "Halted"];

/** How a TaskBook stands. If it waits for an operator's word, this gives it, as `tend run` does. */
export async function convergenceOf({ api, history }: Stage, name: string): Promise<State> {
  const { status } = await api.get({ kind: "TaskBook", name });
  const { conditions = [] } = (toPlain(status ?? null) ?? {}) as Partial<TaskBookStatus>;
  const found = conditions[0]?.reason ?? "without a status";
  if (FOR_AN_OPERATOR.includes(found) && !(await isRunning(api, name))) {
    const run = `${name}-again-${Date.now()}`;
    await attempt(history, "run again", run, () =>
      api.create(object("Run", run, { taskBook: name })),
    );
  }
  return { subject: `the TaskBook ${name}`, wanted: "Converged", found };
}

/** Its status tells of the last failure until the next Run has ended. */
async function isRunning(api: Client, taskBook: string) {
  const { items } = await api.list({ kind: "Run" });
  return items.some(
    ({ spec, status }) => spec.get("taskBook") === taskBook && !status?.get("endedAt"),
  );
}
