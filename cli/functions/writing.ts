// Makes a Function's manifest of flags, and applies it.
import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { FunctionKind, type FunctionStatus } from "../../apis/kinds/function.ts";
import { readWrittenObject } from "../../apis/manifests/document.ts";
import { FileCollector } from "../../apis/manifests/files.ts";
import { checkSpecs } from "../../apis/manifests/check-specs.ts";
import type { Reference, TendObject } from "../../apis/object.ts";
import { hasCode, Problem, throwIfAny } from "../../apis/problem.ts";
import { describeSplit, versionsIn } from "../../apis/traffic.ts";
import { fromPlain, mapFromPlain, toPlain } from "../../apis/values/plain.ts";
import { Sourced } from "../../apis/values/source.ts";
import { isMap, type Value, type ValueMap } from "../../apis/values/value.ts";
import type { Client } from "../../client/client.ts";
import { splitAssignment } from "../arguments/assignments.ts";
import { withClient } from "../connect.ts";
import type { NamespacedOptions } from "../options.ts";
import { changeData, formatChange } from "../output/changes.ts";
import { print } from "../output/data.ts";
import { asArguments } from "../output/restraints.ts";
import { remark, warn } from "../output/terminal.ts";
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
    if (!options.wait) return;
    await awaitReadiness(client, changes, {
      timeout: options.waitTimeout,
      isText: output === "text",
    });
    if (!process.exitCode && output === "text") await remarkOnSplit(client, { namespace, name });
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
  const isNewVersion = [source, runtime, memory, options.env].some((it) => it !== undefined);
  if (isNewVersion && percent === undefined) spec.delete("percent");
  if (options.path === undefined && methods === undefined) return spec;

  const [route, another] = (before.get("routes") ?? []) as ValueMap[];
  if (another) {
    const message = `Function "${name}" has several routes`;
    throw new Problem({ code: "Usage", message, remedy: "Change them in its manifest." });
  }
  const path = options.path ?? route?.get("path") ?? before.get("path") ?? `/${name}`;
  if (!route && !methods) return spec.set("path", path);
  spec.delete("path");
  return spec.set("routes", [merged(route, { path, methods })]);
}

/** After a rollback, or with --percent, not all that serves is what was given. */
async function remarkOnSplit(
  client: Client,
  reference: Pick<Reference, "name"> & { namespace?: string },
): Promise<void> {
  const { status = null } = await client.get({ ...reference, kind: FunctionKind.name });
  const { version, traffic = {} } = (toPlain(status) ?? {}) as Partial<FunctionStatus>;
  if (version === undefined || versionsIn(traffic).every((it) => it === version)) return;
  const command = asArguments({
    namespace: reference.namespace ?? "",
    name: `${reference.name}@${version}`,
  });
  remark(
    `This is version ${version}, and ${describeSplit(traffic)} has the traffic. "tend deploy ${command}" gives it all.`,
  );
}

function merged(before: Value | undefined, changes: object): ValueMap {
  return new Map([
    ...(before !== undefined && isMap(before) ? before : []),
    ...mapFromPlain(changes),
  ]);
}
