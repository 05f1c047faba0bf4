import { once, setMaxListeners } from "node:events";
import { destination, pino, stdTimeFunctions, type Logger } from "pino";
import { pause } from "../apis/waiting.ts";
import { Agent } from "./agent/agent.ts";
import { startGossip, type Gossip } from "./gossip/index.ts";
import { Home } from "./home/home.ts";
import { lockFolder } from "./home/lock.ts";
import { VERSION } from "./installation.ts";

const PARTS_CHECK_MS = 500;
/** A part is called unwell only after this long, which a start or a failover does not take. */
const PARTS_GRACE_MS = 5000;

/** Runs a node until the signal fires. Throws if it cannot start, or cannot go on. */
export async function runDaemon(folder: string, stop: AbortSignal): Promise<void> {
  const home = Home.open(folder);
  const unlock = await lockFolder(folder);
  const { name, port, roles } = home.settings;
  const log = openLog(name);
  const gossip = await startGossip({
    name,
    listen: { host: home.listenHost, port },
    advertise: home.endpoint,
    keys: [home.key("gossip")],
    log,
  });
  log.info({ version: VERSION, roles, address: home.endpoint }, "starting");

  // The agent stops first, so that it can still report to this node's own control peer.
  const [agentEnd, controlEnd] = [new AbortController(), new AbortController()];
  setMaxListeners(0, agentEnd.signal, controlEnd.signal);
  const agent = new Agent({
    home,
    log,
    onPeers: (peers) => gossip.introduce(peers.filter((peer) => !gossip.member(peer.name))),
    onSettings: ({ daemon, gossip: { probeInterval, suspicionMultiplier } }) => {
      log.level = daemon.logLevel;
      gossip.tune({ probeIntervalMs: probeInterval, suspicionMultiplier });
      log.debug({}, "settings applied");
    },
  });
  const parts: Record<string, () => boolean> = { agent: () => agent.isWell };
  let agentEnded: Promise<unknown> | undefined;
  let controlEnded: Promise<void> | undefined;

  try {
    if (home.isControl) {
      const { startControlPeer } = await import("./control-peer.ts");
      const giveUp = (): void => controlEnd.abort();
      stop.addEventListener("abort", giveUp);
      const peer = await startControlPeer(home, gossip, controlEnd.signal, log);
      stop.removeEventListener("abort", giveUp);
      parts["store"] = () => peer.isWell();
      controlEnded = peer.ended;
    }
    gossip.introduce(home.settings.peers);
    agentEnded = Promise.all([
      agent.run(agentEnd.signal),
      reportParts(parts, gossip, agentEnd.signal),
    ]);
    await Promise.race([
      stop.aborted || once(stop, "abort"),
      agentEnded,
      controlEnded ?? agentEnded,
    ]);
  } finally {
    log.info({}, "stopping");
    agentEnd.abort();
    await Promise.allSettled([agentEnded]);
    controlEnd.abort();
    await Promise.allSettled([gossip.close(), controlEnded]);
    unlock();
    log.info({}, "stopped");
  }
}

/** Written as it happens, so that no line is lost to a kill and none piles up in memory. */
function openLog(node: string): Logger {
  const formatters = { level: (level: string) => ({ level }) };
  const options = { base: { node }, timestamp: stdTimeFunctions.isoTime, formatters };
  return pino(options, destination({ sync: true }));
}

async function reportParts(
  parts: Record<string, () => boolean>,
  gossip: Gossip,
  signal: AbortSignal,
): Promise<void> {
  const lastWell = new Map<string, number>();
  while (!signal.aborted) {
    const now = performance.now();
    const health = Object.entries(parts).map(([part, isWell]) => {
      if (isWell() || !lastWell.has(part)) lastWell.set(part, now);
      return [part, now - (lastWell.get(part) ?? now) < PARTS_GRACE_MS] as const;
    });
    gossip.setParts(Object.fromEntries(health));
    await pause(PARTS_CHECK_MS, signal);
  }
}
