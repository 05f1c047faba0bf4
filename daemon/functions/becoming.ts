// The Service and the Components that a Function becomes.
import { digestOf } from "../../apis/digest.ts";
import { ARTIFACT, Component } from "../../apis/kinds/component.ts";
import { FunctionKind, isOfFunction, OF_FUNCTION } from "../../apis/kinds/function.ts";
import { Runtime } from "../../apis/kinds/runtime.ts";
import { Service } from "../../apis/kinds/service.ts";
import { SERVING_FIELDS } from "../../apis/kinds/serving.ts";
import { MAX_NAME_LENGTH, referenceTo, type TendObject } from "../../apis/object.ts";
import { formatDuration, formatSize } from "../../apis/schema/units.ts";
import { decodeMap, encodeValue } from "../../apis/values/codec.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { editOf } from "../objects/edits.ts";
import { componentsOf, serviceId } from "../services/catalog.ts";
import { needOf } from "../services/holds.ts";
import { parseRecord, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { OF_BUILD } from "./building.ts";
import { buildIdOf, runtimeOf } from "./recipes.ts";
import { trafficAfter, type Release } from "./succession.ts";

/** The Service notes in these which generation of its Function it has, and which version it was given. */
const NOTES = { generation: "tend/generation", latest: "tend/latest" };
/** Besides those that have traffic. They can be rolled back to. */
const OLD_VERSIONS_KEPT = 5;
const SUFFIX_LENGTH = 10;

export interface Becoming {
  written: ObjectRecord[];
  removed: ObjectRecord[];
}

/** Undefined if all is as it should be. Until a build has succeeded, traffic stays where it is. */
export function becomingOf(state: State, fn: ObjectRecord): Becoming | undefined {
  const { world, cache } = state;
  const { namespace, name } = referenceTo(fn);
  const service = world.find(Service, namespace, name);
  const component = componentFor(state, fn);
  const earlier = service?.metadata.annotations ?? {};
  const [release, before] = [component && releaseOf(fn, component), earlier[NOTES.latest]];
  const latest = release ? JSON.stringify(release) : before;
  const generation = `${fn.metadata.generation}`;
  if (earlier[NOTES.generation] === generation && before === latest) return undefined;

  const asked = service && specIn(Service, service).traffic;
  const published = cache.rosters.get(serviceId(fn))?.traffic ?? {};
  const last = before === undefined ? undefined : parseRecord<Release>(before);
  const traffic = release ? trafficAfter(last, release, { asked, published }) : asked;
  const annotations = { [NOTES.generation]: generation, ...(latest && { [NOTES.latest]: latest }) };
  const { record } = editOf(
    owned(fn, Service.name, name, serviceSpecOf(fn, traffic), annotations),
    service,
  );
  const isNew = component && !world.find(Component, namespace, component.metadata.name);
  const written = isNew ? [component, record] : [record];
  const spare = componentsOf(world, serviceId(fn))
    .filter((it) => isOfFunction(it) && !needOf(cache, world.with(written), it))
    .sort((a, b) => numberOf(b) - numberOf(a));
  return { written, removed: spare.slice(OLD_VERSIONS_KEPT) };
}

/** The version that its present spec is, once that is built. One that it has been before is that again. */
export function componentFor({ world, cache }: State, fn: ObjectRecord): ObjectRecord | undefined {
  const [buildId, runtime] = [buildIdOf(world, fn), runtimeOf(world, fn)];
  const { artifact, signature } = cache.builds.get(buildId ?? "") ?? {};
  if (!runtime || buildId === undefined || artifact === undefined) return undefined;
  const { namespace, name: service } = referenceTo(fn);
  const usual = specIn(Runtime, runtime);
  const { memory = usual.memory, cpu = usual.cpu } = specIn(FunctionKind, fn);
  const spec = mapFromPlain({
    service,
    code: { runtime: runtime.metadata.name, signature },
    memory: formatSize(memory),
    cpu,
    env: decodeMap(fn.body.spec).get("env"),
  });
  const suffix = digestOf(buildId + encodeValue(spec)).slice(0, SUFFIX_LENGTH);
  const name = `${service.slice(0, MAX_NAME_LENGTH - SUFFIX_LENGTH - 1)}-${suffix}`;
  const stored = world.find(Component, namespace, name);
  if (stored) return stored;

  const last = Math.max(0, ...componentsOf(world, serviceId(fn)).map(numberOf));
  const object = owned(fn, Component.name, name, spec.set("version", `${last + 1}`), {
    [OF_BUILD]: buildId,
  });
  return editOf({ ...object, files: { [ARTIFACT]: artifact } }).record;
}

function releaseOf(fn: ObjectRecord, component: ObjectRecord): Release {
  const { percent, runtime, memory, cpu, env = [] } = specIn(FunctionKind, fn);
  const inputs = digestOf(JSON.stringify([fn.body.files, runtime, memory, cpu, [...env]]));
  const { version } = specIn(Component, component);
  return { version, percent, inputs: inputs.slice(0, SUFFIX_LENGTH) };
}

function serviceSpecOf(fn: ObjectRecord, traffic: object | undefined): ValueMap {
  const { concurrency, scale } = specIn(FunctionKind, fn);
  const shared = [...decodeMap(fn.body.spec)].filter(([key]) => Object.hasOwn(SERVING_FIELDS, key));
  const { min, max, rate, idle } = scale;
  const own = { concurrency, scale: { min, max, rate, idle: formatDuration(idle) }, traffic };
  return new Map([...shared, ...mapFromPlain(own)]);
}

function owned(
  fn: ObjectRecord,
  kind: string,
  name: string,
  spec: ValueMap,
  annotations: Record<string, string>,
): TendObject {
  const { namespace, name: owner } = referenceTo(fn);
  return {
    kind,
    spec,
    metadata: { name, namespace, labels: { [OF_FUNCTION]: owner }, annotations },
  };
}

function numberOf(component: ObjectRecord): number {
  const { version } = specIn(Component, component);
  return /^\d{1,15}$/.test(version) ? Number(version) : 0;
}
