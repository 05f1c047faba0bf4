import { Fleet } from "../../apis/fleet.ts";
import { Config, CONFIG_NAME, type Settings } from "../../apis/kinds/config.ts";
import type { Kind, SpecOf } from "../../apis/kinds/kind.ts";
import { Namespace } from "../../apis/kinds/namespace.ts";
import { NodeGroup } from "../../apis/kinds/node-group.ts";
import { Node } from "../../apis/kinds/node.ts";
import { Zone } from "../../apis/kinds/zone.ts";
import { DEFAULT_NAMESPACE, referenceTo, SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { objectId, type Body, type ObjectRecord } from "./records.ts";
import { groupOf, type Table } from "./table.ts";

export const DEFAULT_SETTINGS = Config.spec.parse(new Map());
const parsedSpecs = new WeakMap<Body, unknown>();

/** A stored object's spec as typed data. It was validated on its way in. */
export function specIn<Spec>(kind: Kind<Spec>, { body }: { body: Body }): Spec {
  if (!parsedSpecs.has(body)) parsedSpecs.set(body, kind.spec.parse(decodeMap(body.spec)));
  return parsedSpecs.get(body) as Spec;
}

export interface ControlPeer {
  name: string;
  spec: SpecOf<typeof Node>;
}

/** By id. One that would be deleted is undefined. */
type Proposed = ReadonlyMap<string, ObjectRecord | undefined>;

/** The objects between two change sets: as they are stored, or as a plan would leave them. */
export class World {
  private readonly stored: Table<ObjectRecord>;
  private readonly proposed: Proposed;
  private readonly proposedByGroup = new Map<string, ObjectRecord[]>();
  private knownFleet: Fleet | undefined;
  private readonly knownFleets = new Map<string, Fleet>();
  private knownControlPeers: ControlPeer[] | undefined;

  private constructor(stored: Table<ObjectRecord>, proposed: Proposed) {
    this.stored = stored;
    this.proposed = proposed;
    for (const [id, record] of proposed) {
      const group = this.proposedByGroup.get(groupOf(id)) ?? [];
      this.proposedByGroup.set(groupOf(id), group);
      if (record) group.push(record);
    }
  }

  static of(stored: Table<ObjectRecord>): World {
    return new World(stored, new Map());
  }

  with(records: readonly ObjectRecord[], deleted: readonly ObjectRecord[] = []): World {
    const proposed = new Map(this.proposed);
    for (const record of deleted) proposed.set(objectId(referenceTo(record)), undefined);
    for (const record of records) proposed.set(objectId(referenceTo(record)), record);
    return new World(this.stored, proposed);
  }

  find({ name: kind }: Kind, namespace: string, name: string): ObjectRecord | undefined {
    const id = objectId({ kind, namespace, name });
    return this.proposed.has(id) ? this.proposed.get(id) : this.stored.get(id);
  }

  /** The namespace of a global kind is empty. */
  list({ name: kind }: Kind, namespace = ""): ObjectRecord[] {
    const group = `${kind}/${namespace}`;
    const kept = this.stored.inGroup(group).filter(({ id }) => !this.proposed.has(id));
    return [...kept.map(({ value }) => value), ...(this.proposedByGroup.get(group) ?? [])];
  }

  get settings(): Settings {
    const config = this.find(Config, "", CONFIG_NAME);
    return config ? specIn(Config, config) : DEFAULT_SETTINGS;
  }

  get fleet(): Fleet {
    this.knownFleet ??= Fleet.withGroups(
      this.list(Node).map((node) => ({
        name: node.metadata.name,
        address: specIn(Node, node).address,
        labels: node.metadata.labels,
      })),
      this.list(NodeGroup).map((group) => [group.metadata.name, specIn(NodeGroup, group)]),
    ).inZones(this.list(Zone).map((zone) => [zone.metadata.name, specIn(Zone, zone).target]));
    return this.knownFleet;
  }

  /** The nodes that a namespace may use. Whatever it targets is resolved among these alone. */
  fleetOf(name = ""): Fleet {
    const namespace = this.find(Namespace, "", name);
    if (!namespace) return this.fleet.within({});
    const all = name === DEFAULT_NAMESPACE || name === SYSTEM_NAMESPACE;
    const fleet =
      this.knownFleets.get(name) ??
      this.fleet.within(specIn(Namespace, namespace).nodes ?? { all });
    this.knownFleets.set(name, fleet);
    return fleet;
  }

  get controlPeers(): ControlPeer[] {
    this.knownControlPeers ??= this.list(Node)
      .map((node) => ({ name: node.metadata.name, spec: specIn(Node, node) }))
      .filter(({ spec }) => spec.roles.includes("control"));
    return this.knownControlPeers;
  }
}
