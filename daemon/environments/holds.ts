// What keeps the objects of an Environment from being deleted or renamed.
import { Environment } from "../../apis/kinds/environment.ts";
import { Resource } from "../../apis/kinds/resource.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { referenceTo } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { Edit } from "../objects/edits.ts";
import { refusalOfField } from "../objects/field-refusal.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { Tables } from "../state/tables.ts";
import type { World } from "../state/world.ts";
import { layoutOf, memberOf, type Member } from "./layout.ts";
import { busyness, type Obstacle } from "./obstacles.ts";
import { isAbsent, isUnderWay } from "./phases.ts";

/** Why an object must stay. `remaining` is the world without all that is to be deleted. */
export function needOfEnvironments(
  tables: Tables,
  remaining: World,
  record: ObjectRecord,
): Obstacle | undefined {
  const { kind, namespace, name } = referenceTo(record);
  if (![Environment, Resource, TaskBook].some((it) => it.name === kind)) return undefined;
  const layout = layoutOf(remaining, namespace);
  if (kind === Environment.name) {
    const [member] = layout.membersOf(name);
    const remedy = `"tend env down ${name} --delete" deletes it with its Resources.`;
    return (
      busyness(tables, record) ??
      (member && { reason: `it holds the Resource "${member.name}"`, remedy })
    );
  }
  if (kind === TaskBook.name) {
    const user = [...layout.byName.values()].find(
      (it) => it.spec.destroy?.taskBook === name && wouldBeLeftBehind(tables, it),
    );
    const remedy = "Bring that down first, or give it another.";
    return user && { reason: `it is the "destroy" of the Resource "${user.name}"`, remedy };
  }

  const member = memberOf(record);
  const home = remaining.find(Environment, namespace, member.spec.environment);
  const busy = home && busyness(tables, home, "its Environment");
  if (busy) return busy;
  if (wouldBeLeftBehind(tables, member)) {
    const down = `tend env down ${member.spec.environment} --only ${name}`;
    return {
      reason: "it is not down, and what it stands for would be forgotten",
      remedy: `Run "${down}" first. To forget it all the same, remove its "destroy".`,
    };
  }
  const [user] = layout.dependantsOf(name);
  return (
    user && {
      reason: `the Resource "${user.name}" depends on it`,
      remedy: "Change or delete that first.",
    }
  );
}

function wouldBeLeftBehind({ provisions }: Tables, member: Member): boolean {
  const provision = provisions.get(member.id);
  if (isUnderWay(provision?.phase)) return true;
  return !isAbsent(member, provision) && member.spec.destroy !== undefined;
}

/** Its TaskBooks go by these names, so they would make a second one, and never find the first. */
export function refuseMovesWhileUp(tables: Tables, edits: readonly Edit[]): void {
  for (const { record, previous } of edits) {
    if (record.kind !== Resource.name || !previous) continue;
    const [now, before] = [memberOf(record), memberOf(previous)];
    const provision = tables.provisions.get(now.id);
    const isThere = provision?.run !== undefined && !isAbsent(before, provision);
    const field = now.spec.environment === before.spec.environment ? "alias" : "environment";
    if (!isThere || (field === "alias" && now.alias === before.alias)) continue;
    const remedy = `Run "tend env down ${before.spec.environment} --only ${now.name}" first.`;
    throw new Problem(refusalOfField(record, field, "it cannot change until it is down", remedy));
  }
}
