// Does what a module defines. This is where a plan and a real run part ways.
import { isDeepStrictEqual } from "node:util";
import { hasCode, Problem } from "../../apis/problem.ts";
import type { Spec } from "../compile/parameters.ts";
import type { Intent } from "../journal/journal.ts";
import type { UndoLog } from "../journal/undo-log.ts";
import type { Host } from "../module/host.ts";
import type { ActionModule, Change, Claim, Finding } from "../module/module.ts";
import type { Module, ResourceKind, ResourceModule, StepFiles } from "../module/module.ts";
import { Unknowable } from "../module/overlay.ts";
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
  try {
    return await (module.type === "resource" ? converge(module, task) : act(module, task));
  } catch (error) {
    if (!hasCode(error, "NotFound")) throw error;
    // What is missing now may be there by the time a real run gets this far.
    const { doubt, hasChanges } = task.forecast;
    if (doubt !== undefined) throw new Unknowable(`${error.message} yet; that ${doubt}`);
    throw module.type === "action" && hasChanges ? new Unknowable(UNMADE_CHANGES) : error;
  }
}

async function converge(module: ResourceModule, task: Task): Promise<Outcome> {
  const { kind } = module;
  const { host, forecast } = task;
  const changes: { claim: Claim; change: Change }[] = [];
  for (const claim of await whenReady(() => module.claims(task.spec, host, task.files))) {
    const { id, wish } = claim;
    const planned = forecast.overlay(kind).get(id);
    const before = planned === undefined ? await kind.read(id, host) : planned;
    const after = module.want(wish, before, id);
    if (after === before || isDeepStrictEqual(before, after)) continue;
    changes.push({ claim, change: { id, before, after } });
  }
  if (changes.length === 0) return { status: "unchanged" };
  const undo = kind.undo && task.undo;
  if (undo) for (const { change } of changes) refuseLasting(kind, change);

  if (task.isPlan) {
    for (const { change } of changes) forecast.expect(kind, change);
  } else {
    const records = changes.map(({ claim, change }) => ({ ...change, part: claim.part }));
    task.announce({ type: "changes", kind: kind.name, changes: records });
    for (const { claim, change } of changes) {
      undo?.push({ kind: kind.name, change, part: claim.part, options: claim.options });
      await kind.write(change, host, claim.options);
      task.onWritten();
    }
  }
  const diff = await task.diffs.write(changes.map(({ change }) => [change.id, kind.view(change)]));
  return { status: "changed", diff };
}

function refuseLasting(kind: ResourceKind, change: Change): void {
  const obstacle = kind.undo?.obstacle(change);
  if (obstacle === undefined) return;
  throw new Problem({
    code: "Refused",
    message: `${change.id} could not be restored if its group failed "validate": ${obstacle}`,
    remedy: "Move this step out of the group.",
  });
}

async function act(module: ActionModule, task: Task): Promise<Outcome> {
  const { spec, host } = task;
  const needless = await module.guard?.(spec, host);
  if (needless) return outcomeOf(needless, "unchanged");

  if (module.isQuery(spec)) {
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
