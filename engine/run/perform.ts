// Does what a module defines. This is where a plan and a real run part ways.
import { hasCode } from "../../apis/problem.ts";
import { formOf, type Action, type Finding, type Module } from "../module/module.ts";
import type { ResourceModule } from "../module/module.ts";
import { Unknowable } from "../module/overlay.ts";
import { converge, type Task } from "./converge.ts";
import { oneLine } from "./one-line.ts";
import type { Outcome } from "./outcome.ts";
import { followProposal } from "./proposing.ts";

const UNMADE_CHANGES = "depends on earlier changes, which a plan does not make";

export async function perform(named: Module, task: Task): Promise<Outcome> {
  // A recorded handler has only its module's name.
  const module = formOf(named, (name) => task.spec[name] !== undefined);
  try {
    return await (module.type === "resource" ? withDetails(module, task) : act(module, task));
  } catch (error) {
    if (!hasCode(error, "NotFound")) throw error;
    // What is missing now may be there by the time a real run gets this far.
    const { doubt, hasChanges } = task.forecast;
    if (doubt !== undefined) throw new Unknowable(`${error.message} yet; that ${doubt}`, doubt);
    const isAction = module.type === "action" || module.action?.isAsked(task.spec);
    throw isAction && hasChanges ? new Unknowable(UNMADE_CHANGES) : error;
  }
}

async function withDetails(module: ResourceModule, task: Task): Promise<Outcome> {
  const { spec, host } = task;
  const details = spec["details"] === true ? module.details : undefined;
  const early = details?.moment === "before" ? await details.read(spec, host) : undefined;
  const outcome = await convergeOrAct(module, task);
  return { ...outcome, ...(early ?? (await details?.read(spec, host))) };
}

async function convergeOrAct(module: ResourceModule, task: Task): Promise<Outcome> {
  const { action } = module;
  if (!action?.isAsked(task.spec)) return converge(module, task);
  if (!action.followsClaims?.(task.spec)) return act(action, task);

  const converged = await converge(module, task);
  if (action.needsChange && converged.status === "unchanged") return converged;
  const acted = await act(action, task);
  const status = acted.status === "unchanged" ? converged.status : acted.status;
  return { ...converged, ...acted, status };
}

async function act(module: Action, task: Task): Promise<Outcome> {
  const { spec, host, keepsake } = task;
  if (keepsake !== undefined && module.resume) {
    return outcomeOf(await module.resume(spec, keepsake, host), "changed");
  }
  if (module.propose) {
    const proposal = await module.propose(spec, host, task.files);
    return followProposal(proposal, module.describe(spec), task);
  }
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
  const isNeedlessNow = (await task.makeWay()) && (await module.guard?.(spec, host));
  if (isNeedlessNow) return outcomeOf(isNeedlessNow, "unchanged");
  task.announce({ type: "action", description, isHandler: task.isHandler });
  return outcomeOf(await module.perform(spec, host), "changed");
}

/** A finding's problem stays beside the status until `failedWhen` has had its say. */
function outcomeOf({ wasNeedless, ...finding }: Finding, status: "changed" | "unchanged"): Outcome {
  return { status: wasNeedless ? "unchanged" : status, ...finding };
}
