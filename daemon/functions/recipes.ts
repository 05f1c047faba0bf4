// What a Function is built from.
import { digestOf } from "../../apis/digest.ts";
import { FunctionKind } from "../../apis/kinds/function.ts";
import { Runtime, STANDARD_RUNTIMES } from "../../apis/kinds/runtime.ts";
import { EXECUTABLES } from "../../apis/manifests/places.ts";
import { referenceTo } from "../../apis/object.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { editOf } from "../objects/edits.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";

const known = new WeakMap<ObjectRecord, { runtime: ObjectRecord; hash: string }>();

export function standardRuntimes(): ObjectRecord[] {
  return Object.entries(STANDARD_RUNTIMES).map(([name, spec]) => {
    const metadata = { name, labels: {}, annotations: {} };
    return editOf({ kind: Runtime.name, metadata, spec: mapFromPlain(spec) }).record;
  });
}

export function runtimeOf(world: World, fn: ObjectRecord): ObjectRecord | undefined {
  return world.find(Runtime, "", specIn(FunctionKind, fn).runtime);
}

/** As `namespace/hash`. It changes with the source, and with what the Runtime does with that. */
export function buildIdOf(world: World, fn: ObjectRecord): string | undefined {
  const runtime = runtimeOf(world, fn);
  if (!runtime) return undefined;
  if (known.get(fn)?.runtime !== runtime) known.set(fn, { runtime, hash: hashOf(fn, runtime) });
  return `${referenceTo(fn).namespace}/${known.get(fn)?.hash ?? ""}`;
}

/** The name of a source that is one file. */
export function entryOf(fn: ObjectRecord): string | undefined {
  const { source } = specIn(FunctionKind, fn);
  return Object.hasOwn(fn.body.files ?? {}, source) ? source.split("/").at(-1) : undefined;
}

/** Where the source is in git is no part of it. */
function hashOf(fn: ObjectRecord, runtime: ObjectRecord): string {
  const { source } = specIn(FunctionKind, fn);
  const { build, run } = specIn(Runtime, runtime);
  const files = Object.entries(fn.body.files ?? {}).map(([path, digest]) => [
    path === EXECUTABLES ? path : path.slice(source.length),
    digest,
  ]);
  return digestOf(JSON.stringify([build, run, runtime.body.files, entryOf(fn), files])).slice(
    0,
    32,
  );
}
