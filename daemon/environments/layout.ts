// Which Resources make up each Environment of a namespace, and which need which.
import { Resource, resourcesNeededBy, type ResourceSpec } from "../../apis/kinds/resource.ts";
import { referenceTo } from "../../apis/object.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";

export interface Member {
  id: string;
  name: string;
  alias: string;
  record: ObjectRecord;
  spec: ResourceSpec;
  /** The names of Resources, which may be of other Environments. */
  needs: string[];
}

const layouts = new WeakMap<World, Map<string, Layout>>();
const members = new WeakMap<ObjectRecord, Member>();

export function layoutOf(world: World, namespace = ""): Layout {
  const known = layouts.get(world) ?? new Map<string, Layout>();
  const layout = known.get(namespace) ?? new Layout(world.list(Resource, namespace));
  layouts.set(world, known.set(namespace, layout));
  return layout;
}

export function memberOf(record: ObjectRecord): Member {
  const known = members.get(record);
  if (known) return known;
  const { name } = record.metadata;
  const spec = specIn(Resource, record);
  const id = objectId(referenceTo(record));
  const member = {
    id,
    name,
    alias: spec.alias ?? name,
    record,
    spec,
    needs: resourcesNeededBy(spec),
  };
  members.set(record, member);
  return member;
}

export class Layout {
  readonly byName = new Map<string, Member>();
  private readonly byEnvironment = new Map<string, Member[]>();
  private readonly byNeed = new Map<string, Member[]>();

  constructor(resources: ObjectRecord[]) {
    for (const member of resources.map(memberOf).sort((a, b) => (a.name < b.name ? -1 : 1))) {
      this.byName.set(member.name, member);
      addTo(this.byEnvironment, member.spec.environment, member);
      for (const need of member.needs) addTo(this.byNeed, need, member);
    }
  }

  /** Sorted by name. */
  membersOf(environment: string): readonly Member[] {
    return this.byEnvironment.get(environment) ?? [];
  }

  needsOf({ needs }: Member): Member[] {
    return needs.flatMap((name) => this.byName.get(name) ?? []);
  }

  dependantsOf(name: string): readonly Member[] {
    return this.byNeed.get(name) ?? [];
  }

  /** These, and all in their Environment that they need, however indirectly. */
  withNeeds(chosen: readonly Member[]): Member[] {
    const all = new Set(chosen);
    for (const member of all) {
      for (const need of this.needsOf(member)) if (areTogether(member, need)) all.add(need);
    }
    return [...all];
  }
}

export function areTogether(one: Member, other: Member): boolean {
  return one.spec.environment === other.spec.environment;
}

function addTo(groups: Map<string, Member[]>, key: string, member: Member): void {
  const group = groups.get(key);
  if (group) group.push(member);
  else groups.set(key, [member]);
}
