// What an `up` or a `down` would do. Nodes plan the TaskBooks, and nothing else is stored.
import { Run } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { referenceTo } from "../../apis/object.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { someOf } from "../coordination/petition.ts";
import { targetsOf } from "../runs/jobs.ts";
import { startPlan } from "../runs/planning.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { layoutOf, type Member } from "./layout.ts";
import { moveOf } from "./moves.ts";
import { begin, type Wish } from "./operations.ts";
import { phaseOf } from "./phases.ts";
import type { ProvisionRecord } from "./records.ts";
import { inOrder } from "./round.ts";

const MOST_PLANS = 200;

export interface Intent {
  name: string;
  action: "provision" | "destroy" | "none" | "fail";
  /** The name under which its nodes plan it. */
  plan?: string;
  note?: string;
}

/** Throws whatever would refuse the operation itself. */
export async function planOperation(
  state: State,
  environment: ObjectRecord,
  wish: Wish,
): Promise<Intent[]> {
  const { cache, world } = state;
  const { operation } = begin(state, environment, wish);
  const { namespace, name } = referenceTo(environment);
  const layout = layoutOf(world, namespace);
  const provisionOf = ({ id }: Member): ProvisionRecord | undefined => cache.provisions.get(id);
  const action = wish.direction === "up" ? "provision" : "destroy";
  const moving = new Set<Member>();
  const intents: Intent[] = [];

  for (const member of inOrder(layout, name, operation)) {
    const { run, next } = moveOf(member, { state, environment, operation, layout, provisionOf });
    const earlier =
      wish.direction === "up" ? layout.needsOf(member).filter((it) => moving.has(it)) : [];
    const unmade = earlier.filter((it) => phaseOf(it, provisionOf(it)) !== "up");
    const namesOf = (members: Member[]): string => someOf(members.map((it) => it.name));
    const intent: Intent = { name: member.name, action: run ? action : "none" };
    intents.push(intent);
    if (run) moving.add(member);

    if (next.phase === "failed") Object.assign(intent, { action: "fail", note: next.reason });
    else if (run && unmade.length > 0)
      intent.note = `its steps cannot be known until ${namesOf(unmade)} is up`;
    else if (run && moving.size > MOST_PLANS)
      intent.note = `only ${MOST_PLANS} are planned at once`;
    else if (run) intent.plan = await planRun(state, run);
    if (earlier.length > 0 && member.spec.provision) {
      intent.note ??= `if the outputs of ${namesOf(earlier)} stay as they are`;
    }
  }
  return intents;
}

async function planRun(state: State, run: ObjectRecord): Promise<string | undefined> {
  const { world } = state;
  const { taskBook: name, vars } = specIn(Run, run);
  const taskBook = world.find(TaskBook, referenceTo(run).namespace, name);
  if (!taskBook) return undefined;
  const terms = { nodes: targetsOf(world, taskBook), vars: vars && encodeValue(vars) };
  return (await startPlan(state, world, taskBook, terms)).name;
}
