// What operators do to OpenTofu's states by hand.
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { didYouMean } from "../../apis/suggest.ts";
import { STATE_NAME, STATE_NAME_REMEDY } from "../../apis/tofu-state.ts";
import type { ListedState, StateLock, StateSummary } from "../../apis/tofu-state.ts";
import { missingNamespace } from "../objects/admission.ts";
import { ONLY } from "../state/cache.ts";
import { splitId } from "../state/records.ts";
import type { Amendment, State } from "../state/state.ts";
import { nameOf } from "../state/table.ts";
import type { TofuStateRecord } from "./records.ts";
import { describeHolder, openState, sealState, standingOf, type Safe } from "./sealed-states.ts";

interface Named {
  namespace: string;
  name: string;
}

export function listStates(state: State, namespace: string): ListedState[] {
  const rows = state.cache.tofuStates.inGroup(existing(state, namespace));
  const items = rows.map(({ id, value }) => {
    const { serial = 0, lineage = "", resources = 0, at = "", by = "" } = value.saved ?? {};
    const lock = lockOf(state, value);
    return { name: nameOf(id), serial, lineage, resources, savedAt: at, savedBy: by, lock };
  });
  return items.sort((a, b) => (a.name < b.name ? -1 : 1));
}

export async function pullState(safe: Safe, named: Named): Promise<string> {
  const content = await openState(safe, recordOf(safe.state, named).saved);
  if (content === undefined) throw notFound(safe.state, named);
  return content;
}

/** Returns whether it differs from what was stored. */
export async function pushState(
  safe: Safe,
  request: Named & { content: string; force: boolean },
  user: string,
): Promise<boolean> {
  const { state } = safe;
  const { head, tofuStates } = state.cache;
  const id = idOf(state, request);
  const saved = await sealState(safe, request.content, user);
  return state.amend(`tofu/${id}`, async (): Promise<Amendment<boolean>> => {
    // By the head, the namespace is not deleted meanwhile.
    const guards = [head.unchanged(ONLY), tofuStates.unchanged(idOf(state, request))];
    const record = tofuStates.get(id);
    if ((await openState(safe, record?.saved)) === request.content) return { result: false };
    refuseIfLocked(request, record);
    if (record?.saved && !request.force) refuseUnlessLater(saved, record.saved);
    return { guards, operations: [tofuStates.put(id, { saved })], result: true };
  });
}

export function unlockState(
  state: State,
  request: Named & { since: string },
): Promise<StateLock | undefined> {
  const { tofuStates } = state.cache;
  const id = idOf(state, request);
  return state.amend(`tofu/${id}`, (): Amendment<StateLock | undefined> => {
    const record = recordOf(state, request);
    const lock = lockOf(state, record);
    if (!lock || !["", lock.since].includes(request.since)) return { result: undefined };
    const operations = [tofuStates.put(id, { ...record, holder: undefined })];
    return { guards: [tofuStates.unchanged(id)], operations, result: lock };
  });
}

export function forgetState(state: State, named: Named): Promise<void> {
  const { tofuStates } = state.cache;
  const id = idOf(state, named);
  return state.amend(`tofu/${id}`, (): Amendment<void> => {
    refuseIfLocked(named, recordOf(state, named));
    const operations = [tofuStates.remove(id)];
    return { guards: [tofuStates.unchanged(id)], operations, result: undefined };
  });
}

function lockOf(state: State, { holder }: TofuStateRecord): StateLock | undefined {
  if (!holder) return undefined;
  const { job, node, since } = holder;
  return { run: splitId(job).name, node, since, standing: standingOf(state, holder) };
}

function existing(state: State, given: string): string {
  const namespace = given || DEFAULT_NAMESPACE;
  const absence = missingNamespace(state.world, namespace);
  if (absence) throw absence;
  return namespace;
}

function idOf(state: State, { namespace, name }: Named): string {
  if (STATE_NAME.test(name)) return `${existing(state, namespace)}/${name}`;
  const message = `${JSON.stringify(name)} is not the name of a state`;
  throw new Problem({ code: "InvalidValue", message, remedy: STATE_NAME_REMEDY });
}

function recordOf(state: State, named: Named): TofuStateRecord {
  const record = state.cache.tofuStates.get(idOf(state, named));
  if (!record) throw notFound(state, named);
  return record;
}

function notFound(state: State, { namespace, name }: Named): Problem {
  const others = listStates(state, namespace).flatMap((it) => (it.savedAt ? [it.name] : []));
  return new Problem({
    code: "NotFound",
    message: `there is no state "${name}" in the namespace ${existing(state, namespace)}`,
    remedy: others.length > 0 ? didYouMean(name, others) : "Check the namespace.",
  });
}

function refuseIfLocked({ name }: Named, record: TofuStateRecord | undefined): void {
  if (!record?.holder) return;
  throw new Problem({
    code: "Refused",
    message: `the state "${name}" is locked by ${describeHolder(record.holder)}`,
    remedy: 'Wait for that run, or see "tend opentofu unlock --help".',
  });
}

function refuseUnlessLater(given: StateSummary, stored: StateSummary): void {
  if (given.lineage === stored.lineage && given.serial > stored.serial) return;
  throw new Problem({
    code: "Refused",
    message:
      given.lineage === stored.lineage
        ? `this state has the serial ${given.serial}, and the stored one has ${stored.serial} already`
        : "this state is of another lineage than the stored one",
    remedy: "Pull the stored one and work on that. To replace it all the same, add --force.",
  });
}
