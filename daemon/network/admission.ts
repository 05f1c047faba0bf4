// What a Network may not be, given the other Networks, the nodes, and what it was before.
import { contains, isAddress, overlap } from "../../apis/ipv4.ts";
import { Network } from "../../apis/kinds/network.ts";
import type { ProblemData } from "../../apis/problem.ts";
import type { Edit } from "../objects/edits.ts";
import { refusalOfField } from "../objects/field-refusal.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";

const RANGES = ["cidr", "serviceCidr"] as const;
const OTHER_RANGE = "Choose a range that nothing else uses.";

export function overlapsNothing({ record, action }: Edit, world: World): ProblemData | undefined {
  if (action === "unchanged") return undefined;
  const spec = specIn(Network, record);
  const others = world.list(Network).filter((it) => it.metadata.name !== record.metadata.name);
  for (const field of RANGES) {
    const range = spec[field];
    for (const other of others) {
      const theirs = RANGES.map((it) => specIn(Network, other)[it]).find((it) =>
        overlap(it, range),
      );
      const what = `${theirs} of the Network "${other.metadata.name}"`;
      if (theirs) return refusalOfField(record, field, `${range} overlaps ${what}`, OTHER_RANGE);
    }
    const node = world.fleet.nodes.find(
      (it) => isAddress(it.address) && contains(range, it.address),
    );
    const what = `${node?.address}, the address of the node ${node?.name}`;
    if (node) return refusalOfField(record, field, `${range} holds ${what}`, OTHER_RANGE);
  }

  const rival = spec.port && others.find((it) => specIn(Network, it).port === spec.port);
  if (!rival) return undefined;
  const message = `${spec.port} is that of the Network "${rival.metadata.name}"`;
  return refusalOfField(record, "port", message, "Choose another, or leave it out.");
}

/** The Network whose nodes would drop all that comes from this address. */
export function networkCovering(world: World, address: string): string | undefined {
  const covers = (network: ObjectRecord): boolean =>
    RANGES.some((field) => contains(specIn(Network, network)[field], address));
  return isAddress(address) ? world.list(Network).find(covers)?.metadata.name : undefined;
}

export function keepsItsAddresses({ record, previous }: Edit): ProblemData | undefined {
  if (!previous) return undefined;
  const [now, before] = [specIn(Network, record), specIn(Network, previous)];
  const remedy = "Make a new Network, and move the workloads there.";
  const narrowed = RANGES.find((field) => !contains(now[field], before[field]));
  if (narrowed) {
    const message = `it is ${before[narrowed]}, and can only be widened`;
    return refusalOfField(record, narrowed, message, remedy);
  }
  const changed = (["subnetPrefix", "tunnel"] as const).find((it) => now[it] !== before[it]);
  return (
    changed &&
    refusalOfField(record, changed, `it is ${before[changed]}, and cannot be changed`, remedy)
  );
}
