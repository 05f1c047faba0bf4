// Whether this host can be on a Network, and what its link can carry.
import { Problem } from "../../../apis/problem.ts";
import type { Link, ListedRoute } from "../../../modules/links/ip.ts";
import { hasTool } from "../../../modules/system/tool-path.ts";
import { USUAL_MTU, type Layout } from "../../network/layout.ts";
import { isLoopback } from "../../network/naming.ts";
import { runProgram } from "./programs.ts";

const PACKAGES = { ip: "iproute2", nft: "nftables", conntrack: "conntrack", wg: "wireguard-tools" };

/** Why this daemon can never be on one. */
export function unfitness(address: string): Problem | undefined {
  if (isLoopback(address)) {
    return new Problem({
      code: "Refused",
      message: `its address is ${address}, so it has no host of its own to set up`,
      remedy:
        'Give it a real address. On one machine, run "tend dev down --purge", and as root "tend dev up --isolated".',
    });
  }
  if (process.geteuid?.() === 0) return undefined;
  return new Problem({ code: "Refused", message: "it is not root", remedy: "Run tend as root." });
}

export function lackOfPrograms({ tunnel }: Layout): Problem | undefined {
  const needed = Object.entries(PACKAGES).filter(([it]) => it !== "wg" || tunnel === "wireguard");
  const missing = needed.filter(([program]) => !hasTool(program));
  if (missing.length === 0) return undefined;
  return new Problem({
    code: "NotFound",
    message: `there is no program ${missing.map(([program]) => `"${program}"`).join(", ")}`,
    remedy: `Install ${missing.map(([, name]) => name).join(", ")}.`,
  });
}

/** Of the link that has the node's address, or else the default route. */
export async function linkMtuFor(address: string): Promise<number> {
  const list = async <Item>(...words: string[]): Promise<Item[]> =>
    JSON.parse(await runProgram(["ip", "-json", ...words])) as Item[];
  const links = await list<Link>("address", "show");
  const own = links.find((link) => link.addr_info.some(({ local }) => local === address));
  if (own) return own.mtu;
  const [route] = await list<ListedRoute>("route", "show", "default");
  return links.find(({ ifname }) => ifname === route?.dev)?.mtu ?? USUAL_MTU;
}
