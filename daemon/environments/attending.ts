// How far an operation has got, for those who wait for it. Any peer can tell.
import type { EnvironmentStatus, OperationStatus } from "../../apis/kinds/environment.ts";
import { referenceTo } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { layoutOf } from "./layout.ts";
import { isUnderWay } from "./phases.ts";
import type { ProvisionRecord } from "./records.ts";

const ATTEND_MS = 2000;

export interface Attendance extends Omit<OperationStatus, "startedAt"> {
  resources: ({ name: string } & Pick<ProvisionRecord, "phase" | "run" | "reason">)[];
  cursor: string;
}

/** It goes by the status, so that once an operation is seen to end, every status says so too. */
export async function attend(
  state: State,
  environment: ObjectRecord,
  seen: { id: string; cursor: string },
  signal: AbortSignal,
): Promise<Attendance> {
  const { statuses, operations, provisions } = state.cache;
  const { namespace, name } = referenceTo(environment);
  const id = objectId(referenceTo(environment));
  const since = Number(seen.cursor) || 0;
  const stored = operations.get(id)?.recent.find((it) => it.id === seen.id);
  if (!stored) {
    const message = `the Environment "${name}" has no operation "${seen.id}"`;
    const remedy = `"tend describe environment ${name}" shows its latest.`;
    throw new Problem({ code: "NotFound", message, remedy });
  }
  const shown = (): OperationStatus | undefined =>
    (statuses.get(id) as EnvironmentStatus | undefined)?.operations.find((it) => it.id === seen.id);
  const revision = (): number => statuses.row(id)?.modRevision ?? 0;
  const hasNews = (): boolean => {
    const { phase } = shown() ?? {};
    return phase !== undefined && (phase !== "running" || revision() > since);
  };
  await state.until(hasNews, ATTEND_MS, signal);

  const cursor = Math.max(since, revision());
  const rows = layoutOf(state.world, namespace)
    .membersOf(name)
    .flatMap((member) => {
      const row = provisions.row(member.id);
      const isNew = row && row.modRevision > since && row.modRevision <= cursor;
      return isNew && row.value.operation === seen.id ? [{ ...row, name: member.name }] : [];
    })
    .sort((a, b) => a.modRevision - b.modRevision || lateness(a) - lateness(b));
  const resources = rows.map(({ name: resource, value: { phase, since: at, run, reason } }) => ({
    name: resource,
    phase,
    run: at >= stored.startedAt ? run : undefined,
    reason,
  }));
  const operation = shown() ?? { ...stored, phase: "running" };
  return { ...operation, resources, cursor: `${cursor}` };
}

/** Within one write, a Run starts after whatever it has waited for. */
function lateness({ value }: { value: ProvisionRecord }): number {
  return Number(isUnderWay(value.phase));
}
