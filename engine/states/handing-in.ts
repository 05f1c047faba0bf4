// Gets what a program has left of a state into the store, and off the node's disk.
import { hasCode, Problem } from "../../apis/problem.ts";
import { LARGEST_STATE, summaryOf } from "../../apis/tofu-state.ts";
import { plead, type Coordinator } from "../coordinator.ts";
import { endTree, interrupt, pidsWithWord } from "../process/tree.ts";
import { WorkingCopy, type Note } from "./working-copy.ts";

/** A run that is cancelled has to save all the same. An outage is borne for longer than this. */
const PATIENCE = { timeoutMs: 60_000, signal: new AbortController().signal };

export async function save(
  coordinator: Coordinator,
  { name, turn }: Note,
  { content, unlocks }: { content?: string; unlocks: boolean },
): Promise<void> {
  const plea = { kind: "saveState", name, turn, content, unlocks } as const;
  await plead(coordinator, plea, PATIENCE).catch((error: unknown) => {
    // A cancellation fails the plea that is in flight.
    if (!hasCode(error, "Cancelled")) throw error;
    return plead(coordinator, plea, PATIENCE);
  });
}

/** Saves it, unlocks, and removes it. If that fails the copy stays, and the problem says where. */
export async function handIn(coordinator: Coordinator, copy: WorkingCopy): Promise<void> {
  const { note, path } = copy;
  const content = copy.read();
  try {
    if (content.length > LARGEST_STATE) throw unfit("it is too large");
    if (content !== "" && !summaryOf(content)) throw unfit("it was left half written");
    await save(coordinator, note, { content: content || undefined, unlocks: true });
  } catch (cause) {
    if (!(cause instanceof Problem)) throw cause;
    if (cause.code === "Refused") copy.setAside();
    throw new Problem({
      code: "StepFailed",
      message: `the state "${note.name}" was not saved, and lies in ${path}: ${cause.message}`,
      remedy: cause.code === "Refused" ? cause.remedy : "Run the step on this node again.",
      cause,
    });
  }
  copy.remove();
}

/** For a copy whose run is over. */
export async function salvage(coordinator: Coordinator, copy: WorkingCopy): Promise<void> {
  if (!copy.exists) return;
  const [pid] = usersOf(copy);
  if (pid === undefined) return handIn(coordinator, copy);
  throw new Problem({
    code: "Conflict",
    message: `process ${pid}, of the run ${copy.note.run}, is still changing the state "${copy.note.name}"`,
    remedy: "Wait for it to end, and run again.",
  });
}

/** After a run that was cut off, and before its report, while the cluster still listens to it. */
export async function salvageStatesOf(
  job: string,
  stateFolder: string,
  coordinator: Coordinator,
): Promise<void> {
  for (const copy of WorkingCopy.all(stateFolder)) {
    if (`${copy.note.namespace}/${copy.note.run}` !== job) continue;
    for (const pid of usersOf(copy)) await interrupt(pid).then(() => endTree(pid));
    await salvage(coordinator, copy);
  }
}

function usersOf({ path }: WorkingCopy): number[] {
  return pidsWithWord(`-state=${path}`);
}

function unfit(message: string): Problem {
  const remedy = 'Put it right, then use "tend opentofu unlock" and "tend opentofu push".';
  return new Problem({ code: "Refused", message, remedy });
}
