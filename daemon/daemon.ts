import { once, setMaxListeners } from "node:events";
import { configureTextEncoding, getTextEncoding } from "@bufbuild/protobuf/wire";
import { pause } from "../apis/waiting.ts";
import { noteInheritable } from "../engine/process/descriptors.ts";
import { Agent } from "./agent/agent.ts";
import { ControlRole } from "./control-role.ts";
import { startGossip, type Gossip } from "./gossip/index.ts";
import { Home } from "./home/home.ts";
import { renewAloneIfExpired } from "./identity/self-renewal.ts";
import { installedVersion } from "./installation.ts";
import { keepTrimming } from "./memory.ts";
import { openLog } from "./open-log.ts";
import { ServiceManager } from "./systemd.ts";

const PARTS_CHECK_MS = 1000;
/** A part is called unwell only after this long, which a start or a failover does not take. */
const PARTS_GRACE_MS = 5000;

/** Runs a node until the signal fires. Throws if it cannot start, or cannot go on. */
export async function runDaemon(folder: string, stop: AbortSignal): Promise<void> {
  const { home, unlock } = await Home.lock(folder);
  noteInheritable();
  // A TextEncoder allocates for each text, which is much of the time of writing a message.
  configureTextEncoding({ ...getTextEncoding(), encodeUtf8: (text) => Buffer.from(text) });
  const { name, port, roles } = home.settings;
  const log = openLog(name);
  const manager = new ServiceManager(log);
  const gossip = await startGossip({
    name,
    listen: { host: home.listenHost, port },
    advertise: home.endpoint,
    keys: home.gossipKeys,
    log,
  });
  home.changed.subscribe(() => gossip.setKeys(home.gossipKeys));
  log.info({ version: installedVersion(), roles, address: home.endpoint }, "starting");
  if (await renewAloneIfExpired(home)) log.warn({}, "certified this control peer anew, alone");

  const agentEnd = new AbortController();
  setMaxListeners(0, agentEnd.signal);
  const control = new ControlRole(home, gossip, log);
  const agent = new Agent({
    home,
    log,
    gossip,
    onSettings: ({ daemon, gossip: { probeInterval, suspicionMultiplier } }) => {
      log.level = daemon.logLevel;
      gossip.tune({ probeIntervalMs: probeInterval, suspicionMultiplier });
      log.debug({}, "settings applied");
    },
  });
  const parts = {
    agent: () => agent.isWell,
    store: () => control.isWell,
    ingress: () => agent.isIngressWell,
  };
  let agentEnded: Promise<unknown> | undefined;
  let controlEnded: Promise<void> | undefined;

  try {
    const giveUp = (): void => control.stop();
    stop.addEventListener("abort", giveUp);
    await control.start();
    stop.removeEventListener("abort", giveUp);
    controlEnded = control.run();
    gossip.introduce(home.settings.peers);
    agentEnded = Promise.all([
      agent.run(agentEnd.signal),
      reportParts(parts, gossip, agentEnd.signal),
      keepTrimming(log, agentEnd.signal),
      manager.tell("READY=1").then(() => manager.feedWatchdog(agentEnd.signal)),
    ]);
    await Promise.race([stop.aborted || once(stop, "abort"), agentEnded, controlEnded]);
  } finally {
    log.info({}, "stopping");
    // The agent stops first, so that it can still report to this node's own control peer.
    agentEnd.abort();
    await Promise.allSettled([agentEnded]);
    control.stop();
    await Promise.allSettled([gossip.close(), controlEnded]);
    unlock();
    log.info({}, "stopped");
  }
}

async function reportParts(
  parts: Record<string, () => boolean | undefined>,
  gossip: Gossip,
  signal: AbortSignal,
): Promise<void> {
  const lastWell = new Map<string, number>();
  while (!signal.aborted) {
    const now = performance.now();
    const present = Object.entries(parts).filter(([, isWell]) => isWell() !== undefined);
    for (const part of lastWell.keys()) if (parts[part]?.() === undefined) lastWell.delete(part);
    const health = present.map(([part, isWell]) => {
      if (isWell() || !lastWell.has(part)) lastWell.set(part, now);
      return [part, now - (lastWell.get(part) ?? now) < PARTS_GRACE_MS] as const;
    });
    gossip.setParts(Object.fromEntries(health));
    await pause(PARTS_CHECK_MS, signal);
  }
}
