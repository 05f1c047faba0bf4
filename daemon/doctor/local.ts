import type { Finding } from "../../apis/findings.ts";
import { rememberedPeers } from "../../client/remembered-peers.ts";
import { Home } from "../home/home.ts";
import { isInUse } from "../home/lock.ts";
import { checkUp } from "./checkup.ts";
import { finding, ofHost } from "./findings.ts";

/** For a node that the cluster cannot ask. */
export async function examineHome(folder: string): Promise<Finding[]> {
  const home = Home.open(folder);
  const { name: node, peers, store } = home.settings;
  const isRunning = await isInUse(folder);
  const { endpoints } = rememberedPeers(
    home.path("peers"),
    peers.map(({ address }) => address),
  );
  const others = [...new Set(endpoints)].filter((it) => it !== home.endpoint);
  const checkup = await checkUp(home, others, isRunning);
  // How long certificates last is in the Config, so only one that has expired is known to be wrong.
  const expected = { certificateLifeMs: 0, needsEtcd: store?.backend === "etcd", needsGit: false };
  const stopped = finding(
    "error",
    "nodes",
    "its daemon is not running",
    'Start it, and read "journalctl -u tend".',
  );
  return [...(isRunning ? [] : [stopped]), ...ofHost(checkup, expected)].map((it) => ({
    ...it,
    node,
  }));
}
