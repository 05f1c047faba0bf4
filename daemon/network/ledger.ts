// One Network's records, as a request or the leader finds them in the cache.
import { numberOf } from "../../apis/ipv4.ts";
import { Network, type NetworkSpec } from "../../apis/kinds/network.ts";
import { Problem, type ProblemData } from "../../apis/problem.ts";
import { outOfBounds } from "../access/territory.ts";
import { missingNamespace } from "../objects/admission.ts";
import type { State } from "../state/state.ts";
import { nameOf } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Operation, Transaction } from "../store/store.ts";
import { membersOf, recordOf, type Members } from "./layout.ts";
import { splitService, type MemberRecord, type NetworkRecord, type Placement } from "./records.ts";
import { ServiceTable } from "./service-table.ts";
import { workloadSpan } from "./subnets.ts";

export class Ledger {
  readonly name: string;
  readonly spec: NetworkSpec;
  readonly members: Members;
  private readonly record: NetworkRecord;
  private readonly state: State;

  /** Throws if there is no such Network. */
  constructor(state: State, name: string) {
    const { cache, world } = state;
    const [network, record] = [world.find(Network, "", name), recordOf(cache, world, name)];
    if (!network || !record) {
      const remedy = 'See what there is with "tend get networks".';
      throw new Problem({ code: "NotFound", message: `there is no Network "${name}"`, remedy });
    }
    this.state = state;
    this.name = name;
    this.spec = specIn(Network, network);
    this.record = record;
    this.members = membersOf(cache, world, name);
  }

  get port(): number {
    return this.record.port;
  }

  member(node: string): MemberRecord {
    const member = this.members.get(node);
    if (member) return member;
    const message = `${node} is not on the Network "${this.name}"`;
    throw new Problem({
      code: "Conflict",
      message,
      remedy: "Add it to the target, or register it.",
    });
  }

  /** Whether it is at an address that its node may give a workload. */
  isSound({ node, address }: Pick<Placement, "node" | "address">): boolean {
    const subnet = this.members.get(node)?.subnet;
    if (subnet === undefined) return false;
    const { first, last } = workloadSpan(subnet);
    return numberOf(address) >= first && numberOf(address) <= last;
  }

  /** Why a node may have no instance of a service. */
  trespassOf(service: string, node: string): ProblemData | undefined {
    const { namespace } = splitService(service);
    const { world } = this.state;
    return missingNamespace(world, namespace) ?? outOfBounds(world, namespace, node);
  }

  services(): ServiceTable {
    const rows = this.state.cache.services.inGroup(this.name);
    const services = new Map(rows.map(({ id, value }) => [nameOf(id), value]));
    return new ServiceTable(services, this.spec.serviceCidr);
  }

  /** Stores up to `most` of a table's changes. */
  storing({ changes, hasAssigned }: ServiceTable, most = Infinity): Transaction {
    const { networks, services } = this.state.cache;
    const rows = [...changes]
      .slice(0, most)
      .map(([it, record]) => [this.idOf(it), record] as const);
    const operations = rows.map(([id, record]) =>
      record ? services.put(id, record) : services.remove(id),
    );
    const guards = rows.map(([id]) => services.unchanged(id));
    const { guards: turn, operations: all } = hasAssigned
      ? this.handingOut(operations)
      : { guards: [networks.unchanged(this.name)], operations };
    return { guards: [...turn, ...guards], operations: all };
  }

  /** Fails if anything else has been handed out on this Network since the cache was read. */
  handingOut(operations: Operation[]): Transaction {
    const { networks } = this.state.cache;
    return {
      guards: [networks.unchanged(this.name)],
      operations: [...operations, networks.put(this.name, this.record)],
    };
  }

  idOf(name: string): string {
    return `${this.name}/${name}`;
  }
}
