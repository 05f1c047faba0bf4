// A node's word on its own place in a Network.
import { contains, isRange } from "../../apis/ipv4.ts";
import { Network } from "../../apis/kinds/network.ts";
import { Problem } from "../../apis/problem.ts";
import { requireNode } from "../objects/admission.ts";
import type { Amendment, State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { refuseEndpoint } from "./endpoints.ts";
import type { Speaker } from "./instances.ts";
import { Ledger } from "./ledger.ts";
import type { Report } from "./messages.ts";
import { placedIn, type MemberRecord } from "./records.ts";
import { freeSubnets } from "./subnets.ts";

export interface Registration {
  network: string;
  subnet: string;
}

/** `asked` is a subnet, or its first address. */
export async function register(state: State, node: string, asked: string): Promise<Registration> {
  await state.sync();
  const network = networkHolding(state, asked);
  return state.amend(`networks/${network}`, (): Amendment<Registration> => {
    const ledger = new Ledger(state, network);
    const subnet = asked.includes("/") ? asked : `${asked}/${ledger.spec.subnetPrefix}`;
    const own = ledger.members.get(node);
    const result = { network, subnet };
    if (own?.subnet === subnet) return { result };

    refuseUnlessFree(ledger, subnet);
    if (own) refuseIfInUse(state, { network, node }, own.subnet);
    else if (!ledger.spec.registration) {
      const message = `the subnetwork ${subnet} is in the Network "${network}", which takes no registrations`;
      throw new Problem({ code: "Denied", message, remedy: `Add ${node} to its target.` });
    }
    const nodeUuid = requireNode(state.world, node).metadata.uuid;
    const member: MemberRecord = own
      ? { ...own, subnet }
      : { nodeUuid, subnet, isRegistered: true };
    return { ...ledger.handingOut([state.cache.members.put(ledger.idOf(node), member)]), result };
  });
}

/** The leader then frees the subnet, unless the node is targeted. */
export async function unregister(state: State, { network, node }: Speaker): Promise<void> {
  await state.sync();
  await state.amend(`networks/${network}`, () => {
    const ledger = new Ledger(state, network);
    const own = ledger.members.get(node);
    if (state.world.fleet.resolve(ledger.spec.target).includes(node)) {
      const message = `the network "${network}" targets ${node}`;
      throw new Problem({ code: "Conflict", message, remedy: "Change its target instead." });
    }
    if (!own?.isRegistered) return { result: undefined };
    const operation = state.cache.members.put(ledger.idOf(node), {
      ...own,
      isRegistered: undefined,
    });
    return { ...ledger.handingOut([operation]), result: undefined };
  });
}

export async function recordReport(state: State, speaker: Speaker, report: Report): Promise<void> {
  const { network, node } = speaker;
  const { members, setUps } = state.cache;
  const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
  await state.sync();
  await state.amend(`networks/${network}`, () => {
    const ledger = new Ledger(state, network);
    const own = ledger.member(node);
    const id = ledger.idOf(node);
    const { tunnel = own.tunnel, setUp = setUps.get(id) } = report;
    const noting = setUp && !isSame(setUp, setUps.get(id)) ? [setUps.put(id, setUp)] : [];
    if (isSame(tunnel, own.tunnel)) {
      return { guards: [members.unchanged(id)], operations: noting, result: undefined };
    }
    refuseEndpoint({ ...ledger.spec, port: ledger.port }, { host: tunnel?.host });
    refuseBorrowedKey(ledger, node, tunnel?.publicKey);
    return {
      ...ledger.handingOut([...noting, members.put(id, { ...own, tunnel })]),
      result: undefined,
    };
  });
}

function networkHolding({ world }: State, subnet: string): string {
  const networks = world.list(Network).map((it) => [it.metadata.name, specIn(Network, it).cidr]);
  const [name] = networks.find(([, cidr = ""]) => contains(cidr, subnet)) ?? [];
  if (name !== undefined) return name;
  throw new Problem({
    code: "InvalidValue",
    message: `the subnetwork ${subnet} is in the cidr of no Network`,
    remedy: 'Apply a Network that holds it. "tend get networks" lists those that there are.',
  });
}

function refuseUnlessFree({ spec, members }: Ledger, subnet: string): void {
  const { value: free } = freeSubnets(
    spec,
    Array.from(members.values(), (it) => it.subnet),
  ).next();
  const remedy = free ? `${free} is free.` : "None is free, so widen the Network's cidr.";
  if (!isRange(subnet) || !subnet.endsWith(`/${spec.subnetPrefix}`)) {
    const message = `the subnetwork ${subnet} is not one of the /${spec.subnetPrefix} subnets of ${spec.cidr}`;
    throw new Problem({ code: "InvalidValue", message, remedy });
  }
  const [holder] = [...members].find(([, it]) => it.subnet === subnet) ?? [];
  if (holder === undefined) return;
  throw new Problem({
    code: "Conflict",
    message: `the subnetwork ${subnet} is ${holder}'s`,
    remedy,
  });
}

function refuseIfInUse({ cache }: State, { network, node }: Speaker, subnet: string): void {
  const placements = cache.services.inGroup(network).flatMap(({ value }) => placedIn(value));
  if (!placements.some(([, placement]) => placement.node === node)) return;
  const message = `this node has workloads in its subnetwork ${subnet}`;
  throw new Problem({
    code: "Conflict",
    message,
    remedy: "Give that one, or undeploy them first.",
  });
}

/** With another's key, a node would cut that one off. */
function refuseBorrowedKey({ members }: Ledger, node: string, key: string | undefined): void {
  const [owner] =
    [...members].find(([it, { tunnel }]) => it !== node && tunnel?.publicKey === key) ?? [];
  if (key === undefined || owner === undefined) return;
  throw new Problem({
    code: "Refused",
    message: `${node} has the same WireGuard key as ${owner}`,
    remedy: `If its disk is a copy, remove the key from its /etc/wireguard.`,
  });
}
