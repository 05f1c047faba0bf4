// The nftables table that balances service addresses: the text that makes or changes it, and what
// its listing says. An address with several workloads has a chain, and so a count, of its own.
import { isDeepStrictEqual } from "node:util";
import type { Rotation } from "./rotation.ts";

const CHAIN_PREFIX = "to-";

export interface Program {
  rotation: Rotation;
  /** The workloads on this node, which may be sent their own calls. */
  local: Set<string>;
}

export const NO_PROGRAM: Program = { rotation: new Map(), local: new Set() };

function fixedChains(bridge: string): Record<string, { hook?: string; rules: string[] }> {
  return {
    balance: { rules: ["dnat to ip daddr map @single", "ip daddr vmap @several"] },
    prerouting: { hook: "prerouting priority -100", rules: [`iifname "${bridge}" jump balance`] },
    output: { hook: "output priority -100", rules: ["jump balance"] },
    postrouting: {
      hook: "postrouting priority 100",
      rules: ["ip saddr . ip daddr @selves masquerade"],
    },
  };
}

export function removal(table: string): string[] {
  return [`add table ip ${table}`, `delete table ip ${table}`];
}

export function wholeScript(table: string, bridge: string, program: Program): string[] {
  const chains = Object.entries(fixedChains(bridge)).flatMap(([name, { hook, rules }]) => [
    `add chain ip ${table} ${name}${hook ? ` { type nat hook ${hook}; }` : ""}`,
    ...rules.map((rule) => `add rule ip ${table} ${name} ${rule}`),
  ]);
  return [
    ...removal(table),
    `add table ip ${table}`,
    `add map ip ${table} single { type ipv4_addr : ipv4_addr; }`,
    `add map ip ${table} several { type ipv4_addr : verdict; }`,
    `add set ip ${table} selves { type ipv4_addr . ipv4_addr; }`,
    ...chains,
    ...changeScript(table, NO_PROGRAM, program),
  ];
}

/** It touches only the addresses that differ, so the others' turns go on where they were. */
export function changeScript(table: string, before: Program, after: Program): string[] {
  const elements = (verb: string, set: string, items: string[]): string[] =>
    items.length === 0 ? [] : [`${verb} element ip ${table} ${set} { ${items.join(", ")} }`];
  const [old, fresh] = [missingFrom(after, before), missingFrom(before, after)];
  const chainOf = (address: string): string => CHAIN_PREFIX + address;
  const hasChain = ({ rotation }: Program, address: string): boolean =>
    (rotation.get(address)?.length ?? 0) > 1;
  const emptied = old.several.map(([address]) => address);
  const dropped = emptied.filter((address) => !hasChain(after, address));
  const added = fresh.several.map(([address]) => address).filter((it) => !hasChain(before, it));

  return [
    ...elements(
      "delete",
      "single",
      old.single.map(([address]) => address),
    ),
    ...elements("delete", "several", dropped),
    ...elements("delete", "selves", old.selves),
    ...emptied.map((address) => `flush chain ip ${table} ${chainOf(address)}`),
    ...dropped.map((address) => `delete chain ip ${table} ${chainOf(address)}`),
    ...added.map((address) => `add chain ip ${table} ${chainOf(address)}`),
    ...fresh.several.flatMap(([address, workloads]) =>
      turnsOf(workloads).map((rule) => `add rule ip ${table} ${chainOf(address)} ${rule}`),
    ),
    ...elements(
      "add",
      "single",
      fresh.single.map(([address, [to]]) => `${address} : ${to}`),
    ),
    ...elements(
      "add",
      "several",
      added.map((address) => `${address} : goto ${chainOf(address)}`),
    ),
    ...elements("add", "selves", fresh.selves),
  ];
}

/** The first of n takes every nth call, the second every (n-1)th of the rest, and so on. */
function turnsOf(workloads: string[]): string[] {
  return workloads.map((workload, index) => {
    const left = workloads.length - index;
    return `${left > 1 ? `numgen inc mod ${left} == 0 ` : ""}dnat to ${workload}`;
  });
}

type Leads = [address: string, workloads: string[]][];

/** What `program` has and `other` has not. */
function missingFrom(
  other: Program,
  program: Program,
): { single: Leads; several: Leads; selves: string[] } {
  const leads: Leads = [];
  program.rotation.forEach((workloads, address) => {
    const others = other.rotation.get(address);
    if (others !== workloads && others?.join() !== workloads.join())
      leads.push([address, workloads]);
  });
  return {
    single: leads.filter(([, workloads]) => workloads.length === 1),
    several: leads.filter(([, workloads]) => workloads.length > 1),
    selves: [...program.local].filter((it) => !other.local.has(it)).map((it) => `${it} . ${it}`),
  };
}

interface Listed {
  map?: { name: string; elem?: [string, string | { goto?: { target: string } }][] };
  set?: { elem?: { concat?: string[] }[] };
  rule?: { chain: string; expr: { dnat?: { addr: string } }[] };
}

/** From `nft --json list table`. Undefined if it is not what the scripts above could have made. */
export function programIn(listing: string): Program | undefined {
  const items = (JSON.parse(listing) as { nftables: Listed[] }).nftables;
  const chains = new Map<string, (string | undefined)[]>();
  for (const { chain, expr } of items.flatMap(({ rule }) => rule ?? [])) {
    chains.set(chain, [...(chains.get(chain) ?? []), expr.at(-1)?.dnat?.addr]);
  }

  const rotation: Rotation = new Map();
  for (const [address, lead] of items.flatMap(({ map }) => map?.elem ?? [])) {
    const chain = CHAIN_PREFIX + address;
    const isChain = typeof lead !== "string" && lead.goto?.target === chain;
    const workloads = isChain ? (chains.get(chain) ?? []) : [lead];
    if (!workloads.every((it) => typeof it === "string")) return undefined;
    if (isChain && workloads.length < 2) return undefined;
    if (isChain) chains.delete(chain);
    rotation.set(address, workloads);
  }
  const counts = new Map([...chains].map(([name, rules]) => [name, rules.length]));
  const usual = Object.entries(fixedChains("")).map(
    ([name, { rules }]) => [name, rules.length] as const,
  );
  if (!isDeepStrictEqual(counts, new Map(usual))) return undefined;
  const selves = items.flatMap(({ set }) => set?.elem ?? []);
  return { rotation, local: new Set(selves.flatMap(({ concat }) => concat?.[0] ?? [])) };
}
