import { inDependencyOrder } from "../../apis/dependencies.ts";
import { kindNamed } from "../../apis/kinds/index.ts";
import { Run } from "../../apis/kinds/run.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { describeReference, referenceTo } from "../../apis/object.ts";
import type { Action, Reference, TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { KeyChange } from "../../apis/secrets/view.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import type { TagSelection } from "../../engine/job.ts";
import { warningsOfHandEdits, withOrigin } from "../git/inventory.ts";
import { precedentsIn } from "../runs/forerunners.ts";
import { runsSetOff, unknownTargets } from "../runs/consequences.ts";
import { newRun } from "../runs/run-records.ts";
import type { SecretStore } from "../secrets/secret-store.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";
import type { Proposal } from "../state/writer.ts";
import type { Operation } from "../store/store.ts";
import { admit, notFound } from "./admission.ts";
import { editOf, needsWriting, putObject, type Edit } from "./edits.ts";
import { refuseUntimely } from "./holds.ts";
import { revisionOf } from "./versions.ts";

export interface Applied {
  actions: Action[];
  /** Of the Secrets among the objects, by index. */
  keyChanges?: Record<number, KeyChange[] | undefined>;
  runs: Reference[];
  warnings: string[];
  setOff: Reference[];
}

/** The edits that an apply of these objects means, once they have been admitted. */
export async function editsOfApply(
  world: World,
  objects: readonly TendObject[],
  overrides: string | undefined,
  user: string,
  secrets: SecretStore,
): Promise<Edit[]> {
  const edits: Edit[] = [];
  for (const object of objects) {
    const own = object.kind === TaskBook.name ? overrides : undefined;
    edits.push(await editIn(world, object, own, user, secrets));
  }
  admit(edits, world.with(edits.map(({ record }) => record)));
  return edits;
}

/** Apply runs each continuous TaskBook that it is given, changed or not. */
export function continuousAmong(edits: readonly Edit[]): ObjectRecord[] {
  const taskBooks = edits
    .map(({ record }) => record)
    .filter((record) => record.kind === TaskBook.name)
    .filter((record) => specIn(TaskBook, record).mode === "continuous");
  return inDependencyOrder(taskBooks, (record) => ({
    ...referenceTo(record),
    dependsOn: precedentsIn(record),
  }));
}

export async function proposeApply(
  state: State,
  world: World,
  edits: Edit[],
  selection: TagSelection,
  user: string,
): Promise<Proposal<Applied>> {
  refuseUntimely(state.cache, edits);
  const edited = edits.filter(({ action }) => action === "configured").map(({ record }) => record);
  const warnings = [...unknownTargets(world, edits), ...warningsOfHandEdits(edited)];
  const setOff = runsSetOff(state.cache, world, edits).map(({ taskBook }) => referenceTo(taskBook));
  const runs = continuousAmong(edits).map((taskBook) =>
    newRun(state.cache, taskBook, { reason: "applied", startedBy: user, ...selection }),
  );
  const records = [...edits.filter(needsWriting).map(({ record }) => record), ...runs];
  const operations: Operation[] = [];
  for (const record of records) operations.push(await putObject(state, record));
  const actions = edits.map(({ action }) => action);
  const keyChanges = Object.fromEntries(edits.map((edit, index) => [index, edit.keyChanges]));
  const answer = { actions, keyChanges, runs: runs.map(referenceTo), warnings, setOff };
  return { operations, answer };
}

export async function proposeCreate(
  state: State,
  world: World,
  object: TendObject,
  user: string,
  secrets: SecretStore,
): Promise<Proposal<object>> {
  const edit = await editIn(world, object, undefined, user, secrets);
  if (edit.previous) {
    const message = `${describeReference(referenceTo(object))} exists already`;
    throw new Problem({ code: "AlreadyExists", message, remedy: "Apply or update it instead." });
  }
  admit([edit], world.with([edit.record]));
  return { operations: [await putObject(state, edit.record)], answer: {} };
}

export async function proposeUpdate(
  state: State,
  world: World,
  object: TendObject,
  user: string,
  secrets: SecretStore,
): Promise<Proposal<object>> {
  const reference = referenceTo(object);
  const stored = state.cache.objects.row(objectId(reference));
  if (!stored) throw notFound(reference, world.list(kindNamed(object.kind), reference.namespace));

  const { resourceVersion } = object.metadata;
  if (resourceVersion === undefined) {
    const message = "an update needs metadata.resourceVersion";
    throw new Problem({ code: "InvalidValue", message, remedy: "Get the object first, or apply." });
  }
  // A change of status moves the version too, but overwrites nobody's edit.
  if (stored.modRevision > revisionOf(state.cache, resourceVersion)) {
    const message = `${describeReference(reference)} has been edited since it was read`;
    throw new Problem({ code: "Conflict", message, remedy: "Get it again, and redo the change." });
  }

  const edit = await editIn(world, object, stored.value.body.overrides, user, secrets);
  admit([edit], world.with([edit.record]));
  refuseUntimely(state.cache, [edit]);
  return {
    operations: needsWriting(edit) ? [await putObject(state, edit.record)] : [],
    answer: {},
  };
}

/** An object that is changed is no longer as a commit has it. */
async function editIn(...given: Parameters<typeof editByKind>): Promise<Edit> {
  const edit = await editByKind(...given);
  if (edit.action !== "configured") return edit;
  return { ...edit, record: withOrigin(edit.record, edit.record.metadata.repository, undefined) };
}

async function editByKind(
  world: World,
  object: TendObject,
  overrides: string | undefined,
  user: string,
  secrets: SecretStore,
): Promise<Edit> {
  const { namespace, name } = referenceTo(object);
  const previous = world.find(kindNamed(object.kind), namespace, name);
  if (object.kind === Secret.name) return secrets.editOf(object, previous);
  if (object.kind === Run.name) return editOf(signed(object, previous, user), previous);
  // A Node's manifest may give only its labels.
  const keepsSpec = previous && object.kind === "Node" && object.spec.size === 0;
  const given = keepsSpec ? { ...object, spec: decodeMap(previous.body.spec) } : object;
  return editOf(given, previous, overrides);
}

/** Whatever its manifest says, a Run was started by the user who first stored it. */
function signed(run: TendObject, previous: ObjectRecord | undefined, user: string): TendObject {
  const startedBy = previous ? specIn(Run, previous).startedBy : user;
  const spec = new Map(run.spec);
  if (startedBy === undefined) spec.delete("startedBy");
  else spec.set("startedBy", startedBy);
  return { ...run, spec };
}
