// The Runtimes that are in use, as work nodes are told of them.
import { Component } from "../../apis/kinds/component.ts";
import { FunctionKind } from "../../apis/kinds/function.ts";
import { Runtime, type RuntimeSpec, type RuntimeStatus } from "../../apis/kinds/runtime.ts";
import { referenceTo } from "../../apis/object.ts";
import { inAllNamespaces } from "../services/catalog.ts";
import { objectId, type Body, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";

export interface Language extends Omit<RuntimeSpec, "files">, Pick<Body, "files"> {
  name: string;
  signingKey: string;
}

/** A version that is kept of a Function may still be in its earlier language. */
export function runtimeNamedBy(record: ObjectRecord): string | undefined {
  return record.kind === Component.name
    ? specIn(Component, record).code?.runtime
    : specIn(FunctionKind, record).runtime;
}

export function usersOfRuntimes(world: World): ObjectRecord[] {
  return [FunctionKind, Component].flatMap((kind) => inAllNamespaces(world, kind));
}

export function languagesOf({ world, cache }: State): Language[] {
  return [...new Set(usersOfRuntimes(world).map(runtimeNamedBy))].sort().flatMap((name = "") => {
    const runtime = world.find(Runtime, "", name);
    const status = runtime && cache.statuses.get(objectId(referenceTo(runtime)));
    if (!runtime || !status) return [];
    const { signingKey } = status as RuntimeStatus;
    return { ...specIn(Runtime, runtime), name, files: runtime.body.files, signingKey };
  });
}
