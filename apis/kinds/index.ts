import { sourcedSpec, type TendObject } from "../object.ts";
import { Problem, type Location } from "../problem.ts";
import { didYouMean } from "../suggest.ts";
import { isMap } from "../values/value.ts";
import { Beacon } from "./beacon.ts";
import { ClusterVariable } from "./cluster-variable.ts";
import { ClusterVariablesBinding } from "./cluster-variables-binding.ts";
import { Component } from "./component.ts";
import { Config } from "./config.ts";
import { CronJob } from "./cron-job.ts";
import { Domain } from "./domain.ts";
import { Environment } from "./environment.ts";
import { Event } from "./event.ts";
import { FunctionKind } from "./function.ts";
import type { Kind } from "./kind.ts";
import { Namespace } from "./namespace.ts";
import { Network } from "./network.ts";
import { NodeGroup } from "./node-group.ts";
import { Node } from "./node.ts";
import { Region } from "./region.ts";
import { Repository } from "./repository.ts";
import { Resource } from "./resource.ts";
import { RoleBinding } from "./role-binding.ts";
import { Run } from "./run.ts";
import { Runtime } from "./runtime.ts";
import { Secret } from "./secret.ts";
import { Service } from "./service.ts";
import { TaskBook } from "./task-book.ts";
import { Trigger } from "./trigger.ts";
import { User } from "./user.ts";
import { Variable } from "./variable.ts";
import { Webhook } from "./webhook.ts";
import { Zone } from "./zone.ts";

/** The build has each import wait for its line here to be called (`scripts/bundler-plugins.mjs`). */
const MAKERS: Record<string, () => Kind> = {
  Namespace: () => Namespace,
  Node: () => Node,
  NodeGroup: () => NodeGroup,
  Config: () => Config,
  User: () => User,
  RoleBinding: () => RoleBinding,
  ClusterVariable: () => ClusterVariable,
  ClusterVariablesBinding: () => ClusterVariablesBinding,
  Network: () => Network,
  Region: () => Region,
  Zone: () => Zone,
  Domain: () => Domain,
  Runtime: () => Runtime,
  TaskBook: () => TaskBook,
  Variable: () => Variable,
  Secret: () => Secret,
  Beacon: () => Beacon,
  Repository: () => Repository,
  CronJob: () => CronJob,
  Trigger: () => Trigger,
  Webhook: () => Webhook,
  Component: () => Component,
  Service: () => Service,
  Function: () => FunctionKind,
  Environment: () => Environment,
  Resource: () => Resource,
  Run: () => Run,
  Event: () => Event,
};

export const KIND_NAMES: readonly string[] = Object.keys(MAKERS);

const BY_LOWER_CASE = new Map(
  Object.entries(MAKERS).map(([name, make]) => [name.toLowerCase(), make]),
);

export function allKinds(): Kind[] {
  return Object.values(MAKERS).map((make) => make());
}

/** An object that has steps of its own, narrowed to the part of its spec that holds them. */
export function stepHolderOf(object: TendObject): TendObject | undefined {
  if (object.kind === "TaskBook") return object;
  const { hasSteps, stepsIn } = kindNamed(object.kind);
  if (stepsIn === undefined) return hasSteps && object.spec.has("steps") ? object : undefined;
  const part = sourcedSpec(object).get(stepsIn);
  return isMap(part?.value) ? { ...object, spec: part.value, source: part.source } : undefined;
}

/** In lower case, as in a URL. */
export function pluralOf({ name }: Kind): string {
  return `${name.toLowerCase().replace(/y$/, "ie")}s`;
}

/** Finds a kind by its name in any letter case, singular or plural. */
export function kindNamed(name: string, at?: Location): Kind {
  const singular = name.toLowerCase().replace(/ies$/, "y").replace(/s$/, "");
  const kind = BY_LOWER_CASE.get(singular)?.();
  if (kind) return kind;

  const message = `there is no kind "${name}"`;
  const begun = KIND_NAMES.filter((known) => known.toLowerCase().startsWith(singular));
  const remedy = didYouMean(name, begun.length > 0 && singular.length > 2 ? begun : KIND_NAMES);
  throw new Problem({ code: "InvalidValue", at, message, remedy });
}
