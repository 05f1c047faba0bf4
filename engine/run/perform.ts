// Does what a module defines. This is where a plan and a real run part ways.
import { isDeepStrictEqual } from "node:util";
import { hasCode, Problem } from "../../apis/problem.ts";
import type { Spec } from "../compile/parameters.ts";
import type { Intent } from "../journal/journal.ts";
import type { UndoLog } from "../journal/undo-log.ts";
import type { Host } from "../module/host.ts";
import type { Action, Finding, Module, ResourceModule, StepFiles } from "../module/module.ts";
import { Unknowable } from "../module/overlay.ts";
import type { Change, Claim, Facet, ResourceKind } from "../module/resource.ts";
import { whenReady } from "../not-yet.ts";
import type { DiffWriter } from "./diff.ts";
import type { Forecast } from "./forecast.ts";
import { oneLine } from "./label.ts";
import type { Outcome } from "./outcome.ts";

export interface Task {
  label: string;
  spec: Spec;
  isPlan: boolean;
  host: Host;
  files: StepFiles;
  forecast: Forecast;
  diffs: DiffWriter;
  /** Makes the intent and its handlers durable. It must return before the host is touched. */
  announce(intent: Intent): void;
  /** Says that a resource is no longer as it was, whatever becomes of the step. */
  onWritten(): void;
  /** Inside a group with `validate`, where changes are noted before they are made. */
  undo: UndoLog | undefined;
}

const UNMADE_CHANGES = "depends on earlier changes, which a plan does not make";

export async function perform(module: Module, task: Task): Promise<Outcome> {
  const way =
    module.type === "resource" && module.action?.isAsked(task.spec) ? module.action : module;
  try {
    return await ("claims" in way ? converge(way, task) : act(way, task));
  } catch (error) {
    if (!hasCode(error, "NotFound")) throw error;
    // What is missing now may be there by the time a real run gets this far.
    const { doubt, hasChanges } = task.forecast;
    if (doubt !== undefined) throw new Unknowable(`${error.message} yet; that ${doubt}`);
    throw !("claims" in way) && hasChanges ? new Unknowable(UNMADE_CHANGES) : error;
  }
}

interface Folded {
  claim: Claim;
  change: Change;
}

async function converge(module: ResourceModule, task: Task): Promise<Outcome> {
  const { host, forecast } = task;
  const claims: Claim[] = await whenReady(() => module.claims(task.spec, host, task.files));
  const facetOf = ({ facet }: Claim): Facet => module.facets?.[facet ?? ""] ?? module;
  const kinds = [...new Set(claims.map((claim) => facetOf(claim).kind))];
  const work: [ResourceKind, Folded[]][] = [];
  for (const kind of kinds) {
    const own = claims.filter((claim) => facetOf(claim).kind === kind);
    const ids = [...new Set(own.map(({ id }) => id))];
    const unplanned = ids.filter((id) => forecast.overlay(kind).get(id) === undefined);
    const batch = unplanned.length > 0 ? await kind.batch?.read(unplanned, host) : undefined;
    const folded = new Map<string, Folded>();
    for (const claim of own) {
      const { id, wish } = claim;
      let change = folded.get(id)?.change;
      if (!change) {
        let before = forecast.overlay(kind).get(id);
        if (before === undefined)
          before = batch ? batch[unplanned.indexOf(id)] : await kind.read(id, host);
        change = { id, before, after: before };
        folded.set(id, { claim, change });
      }
      change.after = facetOf(claim).want(wish, change.after, id);
    }
    const changed = [...folded.values()].filter(
      ({ change }) => !isDeepStrictEqual(change.before, change.after),
    );
    if (changed.length > 0) work.push([kind, changed]);
  }
  if (work.length === 0) return { status: "unchanged" };

  for (const [kind, changes] of work) {
    const undo = kind.isInert ? task.undo : undefined;
    if (undo) for (const { change } of changes) refuseLasting(kind, change);
    if (task.isPlan) {
      for (const { change } of changes) forecast.expect(kind, change, host);
      continue;
    }
    const records = changes.map(({ claim, change }) => ({ ...change, part: claim.part }));
    task.announce({ type: "changes", kind: kind.name, changes: records });
    await kind.batch?.write(records, host, changes[0]?.claim.options);
    for (const { claim, change } of changes) {
      undo?.push({ kind: kind.name, change, part: claim.part, options: claim.options });
      if (!kind.batch) await kind.write(change, host, claim.options);
      task.onWritten();
    }
  }
  const diff = await task.diffs.write(
    work.flatMap(([kind, changes]) =>
      changes.map(({ change }) => [change.id, kind.view(change)] as const),
    ),
  );
  return { status: "changed", diff };
}

function refuseLasting(kind: ResourceKind, change: Change): void {
  const obstacle = kind.undo?.obstacle?.(change);
  if (obstacle === undefined) return;
  throw new Problem({
    code: "Refused",
    message: `${change.id} could not be restored if its group failed "validate": ${obstacle}`,
    remedy: "Move this step out of the group.",
  });
}

async function act(module: Action, task: Task): Promise<Outcome> {
  const { spec, host } = task;
  const needless = await module.guard?.(spec, host);
  if (needless) return outcomeOf(needless, "unchanged");

  if (module.isQuery(spec)) {
    if (task.isPlan && module.waits) throw new Unknowable(`would ${module.describe(spec)}`);
    if (!task.isPlan) task.announce({ type: "query" });
    const finding = await module.perform(spec, host);
    const mayPassLater = finding.problem?.code === "StepFailed" && task.forecast.hasChanges;
    if (mayPassLater) throw new Unknowable(`it fails now, but ${UNMADE_CHANGES}`);
    return outcomeOf(finding, "unchanged");
  }

  const description = module.describe(spec);
  if (task.isPlan) {
    const doubt = `depends on "${task.label}", which a plan does not run`;
    return { status: "changed", note: oneLine(`would ${description}`), doubt };
  }
  task.announce({ type: "action", description });
  return outcomeOf(await module.perform(spec, host), "changed");
}

/** A finding's problem stays beside the status until `failedWhen` has had its say. */
function outcomeOf(finding: Finding, status: "changed" | "unchanged"): Outcome {
  return { status, ...finding };
}
