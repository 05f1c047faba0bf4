// Keeps the leader connected to one of the brokers, and says how that stands.
import type { BusSettings, Linkage } from "../../apis/kinds/bus.ts";
import { SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { messageOf } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { Leadership } from "../controllers/controller.ts";
import { Broker, type Login } from "./broker.ts";
import { Traffic } from "./traffic.ts";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
/** A connection that has lasted this long starts the pauses afresh. */
const STEADY_MS = 10_000;
const LONGEST_REASON = 300;

export interface Link {
  leadership: Leadership;
  settings: BusSettings;
  report: (linkage: Linkage) => void;
  signal: AbortSignal;
}

/** Tries the brokers in turn until the signal fires. Never rejects. */
export async function stayLinked(link: Link): Promise<void> {
  const { settings, report, signal } = link;
  const reasons = new Map<string, string>();
  let pauseMs = FIRST_PAUSE_MS;
  for (let turn = 0; ; turn++) {
    const url = settings.url[turn % settings.url.length] ?? "";
    const startedAt = performance.now();
    const { reason, wasConnected } = await useBroker(link, url);
    if (signal.aborted) return;
    if (wasConnected) reasons.clear();
    if (wasConnected && performance.now() - startedAt > STEADY_MS) pauseMs = FIRST_PAUSE_MS;
    reasons.set(url, `${url}: ${reason.slice(0, LONGEST_REASON)}`);
    const hasTriedAll = reasons.size === new Set(settings.url).size;
    if (wasConnected || hasTriedAll) {
      report({ isConnected: false, reason: [...reasons.values()].join("; ") });
    }
    if (!hasTriedAll) continue;
    await pause(pauseMs, signal);
    pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
  }
}

/** Returns once the connection has ended. */
async function useBroker(
  { leadership, settings, report, signal }: Link,
  url: string,
): Promise<{ reason: string; wasConnected: boolean }> {
  let wasConnected = false;
  const broker = new Broker((blockage) => {
    report({ isConnected: false, reason: `${url} takes no messages: ${blockage}` });
  });
  signal.addEventListener("abort", broker.end, { signal: broker.ended });
  try {
    signal.throwIfAborted();
    await broker.open(url, settings, await loginOf(leadership, settings));
    // A write that failed on the last connection may have been made after all.
    await leadership.state.sync();
    return await new Traffic(leadership, settings, broker).carry(() => {
      wasConnected = true;
      if (!broker.isBlocked) report({ isConnected: true, broker: url });
    });
  } catch (error) {
    return { reason: reasonOf(broker.ended.reason ?? error), wasConnected };
  } finally {
    await broker.close();
  }
}

async function loginOf({ peer, name }: Leadership, { secret }: BusSettings): Promise<Login> {
  const values = await peer.secrets.valuesOf(SYSTEM_NAMESPACE, secret);
  const valueOf = (key: string): string => {
    // Without the line end that a file would have given it.
    const value = values.get(key)?.replace(/\r?\n$/, "");
    if (value) return value;
    throw new Error(`the Secret "${secret}" in namespace "${SYSTEM_NAMESPACE}" has no ${key}`);
  };
  return { username: valueOf("username"), password: valueOf("password"), label: `tend ${name}` };
}

/** A name with several addresses fails with an error for each, and no message of its own. */
function reasonOf(error: unknown): string {
  return error instanceof AggregateError
    ? error.errors.map(messageOf).join(", ")
    : messageOf(error);
}
