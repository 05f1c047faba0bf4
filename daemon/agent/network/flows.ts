import { contains } from "../../../apis/ipv4.ts";
import { runProgram, tryProgram } from "./programs.ts";

/** The service address that a flow was sent to, and the workload that answers it. */
const FLOW = / dst=([\d.]+) sport=\d+ dport=\d+ .*?src=([\d.]+) /;

/**
 * The kernel keeps a UDP flow with its workload for as long as packets come, even if that is gone.
 * `isLive` says which may stay.
 */
export async function forgetStaleFlows(
  serviceCidr: string,
  isLive: (address: string, workload: string) => boolean,
): Promise<void> {
  const udp = ["--family", "ipv4", "--proto", "udp"];
  const listing = await runProgram(["conntrack", "--dump", ...udp, "--orig-dst", serviceCidr]);
  const stale = new Map<string, string[]>();
  for (const line of listing.split("\n")) {
    const [, address, workload = ""] = FLOW.exec(line) ?? [];
    if (address === undefined || !contains(serviceCidr, address) || isLive(address, workload))
      continue;
    stale.set(`${address} ${workload}`, ["--orig-dst", address, "--reply-src", workload]);
  }
  // It fails if the flow has just expired.
  for (const filter of stale.values())
    await tryProgram(["conntrack", "--delete", ...udp, ...filter]);
}
