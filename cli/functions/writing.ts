// Makes a Function's manifest of flags, and applies it.
import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { FunctionKind } from "../../apis/kinds/function.ts";
import { readWrittenObject } from "../../apis/manifests/document.ts";
import { FileCollector } from "../../apis/manifests/files.ts";
import { checkSpecs } from "../../apis/manifests/spec.ts";
import type { TendObject } from "../../apis/object.ts";
import { hasCode, Problem, throwIfAny } from "../../apis/problem.ts";
import { fromPlain, mapFromPlain } from "../../apis/values/plain.ts";
import { Sourced } from "../../apis/values/source.ts";
import { isMap, type Value, type ValueMap } from "../../apis/values/value.ts";
import { splitAssignment } from "../assignments.ts";
import { withClient } from "../connect.ts";
import type { NamespacedOptions } from "../options.ts";
import { changeData, formatChange } from "../output/changes.ts";
import { print } from "../output/data.ts";
import { warn } from "../output/terminal.ts";
import { awaitReadiness } from "../readiness.ts";

type Setting =
  | "runtime"
  | "source"
  | "domain"
  | "path"
  | "timeout"
  | "memory"
  | "concurrency"
  | "percent"
  | "min"
  | "max";

export interface WritingOptions extends NamespacedOptions, Partial<Record<Setting, string>> {
  method?: string[];
  env?: string[];
  wait: boolean;
  waitTimeout: number;
}

export async function writeFunction(
  name: string,
  options: WritingOptions,
  { isNew }: { isNew: boolean },
): Promise<void> {
  const { namespace, source, output } = options;
  if (source !== undefined && !existsSync(source)) {
    throw new Problem({
      code: "MissingFile",
      message: `${source} does not exist`,
      remedy: "Name a file or a folder.",
    });
  }
  await withClient(options, async (client) => {
    const stored = await client
      .get({ kind: FunctionKind.name, namespace, name })
      .catch((error: unknown) => {
        if (!isNew || !hasCode(error, "NotFound")) throw error;
      });
    if (stored && isNew) {
      const remedy = `Use "tend function update ${name}".`;
      throw new Problem({
        code: "AlreadyExists",
        message: `Function "${name}" exists already`,
        remedy,
      });
    }
    const object = { ...(stored ?? blankFunction(name, namespace)), status: undefined };
    object.spec = specWith(object.spec, name, options);
    throwIfAny(checkSpecs([object]));
    const collector = new FileCollector();
    if (source !== undefined)
      object.files = collector.collectListed(object, dirname(resolve(source)));

    const { changes, warnings } = await client.apply({
      objects: [object],
      contents: collector.contents,
    });
    warnings.forEach(warn);
    await print(output, { objects: changes.map(changeData) }, () =>
      changes.map((it) => formatChange(it)),
    );
    if (options.wait)
      await awaitReadiness(client, changes, {
        timeout: options.waitTimeout,
        isText: output === "text",
      });
  });
}

function blankFunction(name: string, namespace: string | undefined): TendObject {
  const manifest = { apiVersion: "v1alpha", kind: FunctionKind.name, metadata: { name }, spec: {} };
  return readWrittenObject(new Sourced(fromPlain(manifest)), namespace);
}

function specWith(before: ValueMap, name: string, options: WritingOptions): ValueMap {
  const {
    runtime,
    domain,
    timeout,
    memory,
    concurrency,
    percent,
    min,
    max,
    method: methods,
  } = options;
  const source = options.source && basename(resolve(options.source));
  const env = Object.fromEntries(
    (options.env ?? []).map((it) => splitAssignment(it, "a variable")),
  );
  const spec = merged(before, { runtime, source, domain, timeout, memory, concurrency, percent });
  for (const [field, changes] of Object.entries({ scale: { min, max }, env })) {
    const inner = merged(spec.get(field), changes);
    if (inner.size > 0) spec.set(field, inner);
  }
  if (options.path === undefined && methods === undefined) return spec;

  const path = options.path ?? before.get("path") ?? `/${name}`;
  spec.delete(methods ? "path" : "routes");
  return methods ? spec.set("routes", fromPlain([{ path, methods }])) : spec.set("path", path);
}

function merged(before: Value | undefined, changes: object): ValueMap {
  return new Map([
    ...(before !== undefined && isMap(before) ? before : []),
    ...mapFromPlain(changes),
  ]);
}
