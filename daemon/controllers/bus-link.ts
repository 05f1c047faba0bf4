import type { BusSettings, Linkage } from "../../apis/kinds/bus.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import { SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { CONFIG_ID, linkageIn } from "../bus/status.ts";
import { raiseEvent } from "../objects/events.ts";
import { HOLD, holdOf } from "../runs/hold.ts";
import { objectId } from "../state/records.ts";
import type { Controller, Leadership } from "./controller.ts";

const KEY = "link";

/** Has the leader connected to a broker while the Config names one, and writes how that stands. */
export function busLinkController(leadership: Leadership): Controller {
  const { state, peer } = leadership;
  const { cache } = state;
  let current: { terms: string; stop: AbortController; ended: Promise<void> } | undefined;
  let linkage: Linkage | undefined;
  let wake = (): void => undefined;

  async function relink(settings: BusSettings | undefined): Promise<void> {
    const terms = settings ? termsOf(settings) : "";
    if (terms === (current?.terms ?? "")) return;
    current?.stop.abort();
    await current?.ended;
    current = linkage = undefined;
    if (!settings) return;

    const { stayLinked } = await import("../bus/link.ts");
    if (leadership.term.signal.aborted) return;
    const stop = new AbortController();
    const report = (next: Linkage): void => {
      linkage = next;
      wake();
    };
    current = {
      terms,
      stop,
      ended: stayLinked({ leadership, settings, report, signal: stop.signal }),
    };
  }

  /** All that a connection depends on. */
  function termsOf(settings: BusSettings): string {
    const secret = objectId({
      kind: Secret.name,
      namespace: SYSTEM_NAMESPACE,
      name: settings.secret,
    });
    return JSON.stringify([{ ...settings, events: [] }, cache.objects.row(secret)?.modRevision]);
  }

  async function record({ isConnected, broker, reason }: Linkage): Promise<void> {
    const before = linkageIn(state);
    const isSame = before?.isConnected === isConnected && before.broker === broker;
    if (isSame && before.reason === reason) return;
    const since = isSame ? before.since : new Date().toISOString();
    const type = isConnected ? "bus/connected" : "bus/disconnected";
    const summary = broker
      ? `the bus is connected to ${broker}`
      : `the bus is down: ${reason ?? ""}`;
    const events = isSame ? [] : [raiseEvent(cache, SYSTEM_NAMESPACE, { type, summary })];
    await leadership.setStatus(CONFIG_ID, { bus: { isConnected, broker, reason, since } }, events);
    peer.log[isConnected ? "info" : "warn"]({ broker, reason }, type.replace("/", " "));
  }

  return {
    name: "bus link",
    keys: () => [KEY],
    watch: (enqueue) => {
      wake = () => enqueue(KEY);
      return [
        cache.head.subscribe(wake),
        cache.pauses.subscribe((id) => id === HOLD && wake()),
        () => current?.stop.abort(),
      ];
    },
    reconcile: async () => {
      const { bus } = state.world.settings;
      // After a restore, commands wait in their queue until an operator has had a look.
      const hold = holdOf(cache);
      await relink(hold ? undefined : bus);
      const latest = hold ? { isConnected: false, reason: hold.message } : linkage;
      if (bus && latest) await record(latest);
      if (!bus && linkageIn(state)) await leadership.write([], [cache.statuses.remove(CONFIG_ID)]);
      return undefined;
    },
  };
}
