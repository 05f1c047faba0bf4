// Whether the bus is connected, which the leader keeps in the Config's status.
import type { BusStatus, Linkage } from "../../apis/kinds/bus.ts";
import { Config, CONFIG_NAME, type ConfigStatus } from "../../apis/kinds/config.ts";
import { ONLY } from "../state/cache.ts";
import { objectId } from "../state/records.ts";
import type { State } from "../state/state.ts";

export const CONFIG_ID = objectId({ kind: Config.name, namespace: "", name: CONFIG_NAME });

export function linkageIn({ cache }: State): Linkage | undefined {
  return (cache.statuses.get(CONFIG_ID) as ConfigStatus | undefined)?.bus;
}

/** Undefined while the bus is off. */
export function busStatusOf(state: State): BusStatus | undefined {
  const { cache, world } = state;
  if (!world.settings.bus) return undefined;
  const linkage = linkageIn(state) ?? { isConnected: false, reason: "it has yet to be tried" };
  const isLed = cache.leader !== undefined && state.isWell;
  return {
    ...(isLed ? linkage : { isConnected: false, reason: "there is no leader" }),
    openCommands: cache.openCommands.rows().length,
    waitingNotices: cache.outbox.sizeOf(""),
    droppedEvents: cache.ledger.get(ONLY)?.dropped ?? 0,
  };
}
