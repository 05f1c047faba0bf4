// iproute2, and the JSON that it prints.
import { byAddress, numberOf } from "../../apis/ipv4.ts";
import { Problem } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import { failureOfTool, runTool, tryTool } from "../system/tools.ts";

export interface Link<Details = unknown> {
  ifindex: number;
  ifname: string;
  flags: string[];
  mtu: number;
  master?: string;
  /** Of the other end of a veth pair, in another namespace. */
  link_index?: number;
  linkinfo?: { info_kind?: string; info_data?: Details; info_slave_data?: { hairpin?: boolean } };
  addr_info: { family: string; local: string; prefixlen: number; noprefixroute?: boolean }[];
}

export interface ListedRoute {
  type?: string;
  dst: string;
  gateway?: string;
  dev?: string;
  prefsrc?: string;
  metric?: number;
  flags: string[];
}

export async function readLink<Details>(
  name: string,
  host: Host,
): Promise<Link<Details> | undefined> {
  const result = await tryTool(["ip", "-json", "-details", "address", "show", "dev", name], host);
  if (result.rc === 0) return (JSON.parse(result.stdout) as Link<Details>[])[0];
  if (/does not exist|No such device/.test(result.stderr)) return undefined;
  throw new Problem(failureOfTool("ip", result));
}

export async function listed<Item>(argv: string[], host: Host): Promise<Item[]> {
  return JSON.parse((await runTool(argv, host)) || "[]") as Item[];
}

/** Each line is a command, none of whose words may hold a space. It stops at the first failure. */
export async function runBatch(program: string[], lines: string[], host: Host): Promise<void> {
  if (lines.length === 0) return;
  const result = await tryTool([...program, "-batch", "-"], host, { stdin: lines.join("\n") });
  if (result.rc === 0) return;
  const [, number] = /^Command failed -:(\d+)$/m.exec(result.stderr) ?? [];
  const what = `"${program.at(-1) ?? ""} ${lines[Number(number) - 1] ?? ""}"`;
  const stderr = result.stderr.replace(/^Command failed.*$/m, "");
  throw new Problem(failureOfTool(what, { ...result, stderr }));
}

export function addressesOf({ addr_info }: Link): string[] {
  const own = addr_info.filter(({ family }) => family === "inet");
  return inOrder(own.map(({ local, prefixlen }) => `${local}/${prefixlen}`));
}

export function inOrder(ranges: readonly string[]): string[] {
  return [...new Set(ranges)].sort((a, b) => byAddress(a, b) || a.localeCompare(b));
}

export function isUp({ flags }: Link): boolean {
  return flags.includes("UP");
}

/** A device that is made again has the same one, so what its neighbours remember stays true. */
export function macFor(address: string): string {
  const [own = ""] = address.split("/");
  const digits = numberOf(own).toString(16).padStart(8, "0");
  return `02:74:${digits.replace(/(..)(?=.)/g, "$1:")}`;
}
