// Which Beacons are a node's to run, and what it is told of them. They go by `namespace/name`.
import { digestOf } from "../../apis/digest.ts";
import { Beacon, isWatch } from "../../apis/kinds/beacon.ts";
import { Namespace } from "../../apis/kinds/namespace.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import { referenceTo } from "../../apis/object.ts";
import { NamespaceInputs, pinBook, type PinnedBook } from "../runs/pins.ts";
import { jobId } from "../runs/run-records.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";

export interface Posting {
  id: string;
  uuid: string;
  generation: number;
  beacon: PinnedBook;
  event: string;
  everyMs: number;
  timeoutMs: number;
  failures: number;
  repeats: boolean;
  isWatch: boolean;
}

export interface Postings {
  digest: string;
  postings: Posting[];
  /** By namespace, the JSON text of what the node's templates may read there. */
  inputs: Record<string, string>;
  /** Those of the namespaces that have Secrets, which are fetched apart and never kept. */
  withSecrets?: string[];
}

const byWorld = new WeakMap<World, Map<string, ObjectRecord[]>>();

export function idOfBeacon(beacon: ObjectRecord): string {
  return jobId(referenceTo(beacon));
}

export function nodesOfBeacon(world: World, beacon: ObjectRecord): string[] {
  return world.fleetOf(beacon.metadata.namespace).resolve(specIn(Beacon, beacon).target);
}

export function beaconsOn(world: World, node: string): ObjectRecord[] {
  let byNode = byWorld.get(world);
  if (!byNode) {
    byNode = new Map();
    const namespaces = world.list(Namespace).map(({ metadata }) => metadata.name);
    for (const beacon of namespaces.flatMap((name) => world.list(Beacon, name))) {
      for (const name of nodesOfBeacon(world, beacon)) {
        if (!byNode.has(name)) byNode.set(name, []);
        byNode.get(name)?.push(beacon);
      }
    }
    byWorld.set(world, byNode);
  }
  return byNode.get(node) ?? [];
}

/** Changes whenever `postingsOf` may. It is empty for a node without Beacons. */
export function digestOfPostings(world: World, node: string): string {
  const parts = beaconsOn(world, node).map(({ metadata, body }) => [
    metadata.uuid,
    metadata.generation,
    body.source,
    NamespaceInputs.of(world, metadata.namespace ?? "").fingerprint(body, node, "everything"),
    world.list(Secret, metadata.namespace).map((it) => it.body.encrypted?.problem),
  ]);
  return parts.length === 0
    ? ""
    : digestOf(
        parts
          .map((it) => JSON.stringify(it))
          .sort()
          .join(),
      );
}

export function postingsOf(world: World, node: string): Postings {
  const postings = beaconsOn(world, node).map(postingOf);
  const inputs = [...new Set(postings.map(({ beacon }) => beacon.namespace))].map(
    (name) => [name, JSON.stringify(NamespaceInputs.of(world, name).visibleTo(node))] as const,
  );
  const withSecrets = inputs
    .map(([name]) => name)
    .filter((it) => world.list(Secret, it).length > 0);
  const digest = digestOfPostings(world, node);
  return { digest, postings, inputs: Object.fromEntries(inputs), withSecrets };
}

function postingOf(record: ObjectRecord): Posting {
  const spec = specIn(Beacon, record);
  const { uuid, generation } = record.metadata;
  return {
    id: idOfBeacon(record),
    uuid,
    generation,
    beacon: pinBook(record),
    event: spec.event,
    everyMs: spec.every,
    timeoutMs: spec.timeout,
    failures: spec.failures,
    repeats: spec.repeat,
    isWatch: isWatch(spec),
  };
}
