import { Component } from "../../apis/kinds/component.ts";
import type { FunctionStatus } from "../../apis/kinds/function.ts";
import type { ServiceStatus } from "../../apis/kinds/service.ts";
import type { Condition } from "../../apis/kinds/task-book.ts";
import { referenceTo } from "../../apis/object.ts";
import { findService, serviceId } from "../services/catalog.ts";
import type { Hosts } from "../services/hosts.ts";
import { objectId, splitId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { becomingOf, componentFor } from "./becoming.ts";
import { buildIdOf } from "./recipes.ts";

export function functionStatus(state: State, hosts: Hosts, fn: ObjectRecord): FunctionStatus {
  const { world, cache } = state;
  const service = findService(world, serviceId(fn));
  const shown = service && cache.statuses.get(objectId(referenceTo(service)));
  const served = (shown ?? {}) as Partial<ServiceStatus>;
  const { traffic = {}, instances = [], restingOn, scaling } = served;
  const buildId = buildIdOf(world, fn) ?? "";
  const { phase = "waiting", node, reason } = cache.builds.get(buildId) ?? {};
  const component = componentFor(state, fn);

  function readiness(): Omit<Condition, "type"> {
    if (reason !== undefined) {
      const rest = Object.keys(traffic).length > 0 ? "; the old version goes on serving" : "";
      return {
        status: "False",
        reason: "BuildFailed",
        message: `its build failed: ${reason}${rest}`,
      };
    }
    if (phase === "running") {
      return { status: "Unknown", reason: "Building", message: `it is being built on ${node}` };
    }
    if (!component) {
      const lack = hosts.lackOfBuilders(fn);
      if (lack !== undefined) return { status: "False", reason: "Lacking", message: lack };
      return { status: "Unknown", reason: "Building", message: "it waits to be built" };
    }
    const isCurrent = served.observedGeneration === service?.metadata.generation;
    const [condition] = isCurrent && !becomingOf(state, fn) ? (served.conditions ?? []) : [];
    return condition ?? { status: "Unknown", reason: "Deploying", message: "starting" };
  }

  return {
    observedGeneration: fn.metadata.generation,
    conditions: [{ type: "Ready", ...readiness() }],
    build: { hash: splitId(buildId).name, phase, node },
    version: component && specIn(Component, component).version,
    traffic,
    instances,
    restingOn,
    scaling,
  };
}
