// How a Network's range is divided among its nodes, and a node's subnet among its workloads.
import { addressAt, spanOf } from "../../apis/ipv4.ts";
import type { NetworkSpec } from "../../apis/kinds/network.ts";

type Division = Pick<NetworkSpec, "cidr" | "subnetPrefix">;

export function subnetCount({ cidr, subnetPrefix }: Division): number {
  return 2 ** (subnetPrefix - spanOf(cidr).prefix);
}

/** Lowest first. */
export function* freeSubnets(division: Division, taken: Iterable<string>): Generator<string, void> {
  const { cidr, subnetPrefix } = division;
  const { first, last } = spanOf(cidr);
  const used = new Set(taken);
  for (let start = first; start < last; start += 2 ** (32 - subnetPrefix)) {
    const subnet = `${addressAt(start)}/${subnetPrefix}`;
    if (!used.has(subnet)) yield subnet;
  }
}

/** The tunnel device has a subnet's first address, and the bridge its second. */
export function tunnelAddressOf(subnet: string): string {
  return addressAt(spanOf(subnet).first);
}

export function gatewayOf(subnet: string): string {
  return addressAt(spanOf(subnet).first + 1);
}

/** All between the gateway and the broadcast address. */
export function workloadSpan(subnet: string): { first: number; last: number } {
  const { first, last } = spanOf(subnet);
  return { first: first + 2, last: last - 1 };
}

export function capacityOf(subnet: string): number {
  const { first, last } = workloadSpan(subnet);
  return last - first + 1;
}
