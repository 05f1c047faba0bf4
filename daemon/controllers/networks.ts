import { Network } from "../../apis/kinds/network.ts";
import { allot, type Allotment } from "../network/allotment.ts";
import { standingsIn } from "../network/describing.ts";
import { layoutOf } from "../network/layout.ts";
import { Ledger } from "../network/ledger.ts";
import type { Placement } from "../network/records.ts";
import { ADDRESSES_KEPT_MS } from "../network/service-table.ts";
import { statusOf } from "../network/status.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import { groupOf, nameOf } from "../state/table.ts";
import type { Controller, Leadership } from "./controller.ts";

/** etcd takes 128 operations a transaction. */
const ROWS_A_WRITE = 50;

/** Gives nodes their subnets, clears away what has left, and writes status. Keys are names. */
export function networksController(leadership: Leadership): Controller {
  const { state, gossip } = leadership;
  const { cache } = state;
  const keys = (): string[] => [
    ...state.world.list(Network).map(({ metadata }) => metadata.name),
    ...cache.networks.rows().map(({ id }) => id),
  ];

  async function clear(name: string): Promise<void> {
    const groups = [cache.members, cache.setUps, cache.services].map((it) => it.removeGroup(name));
    await leadership.write(
      [cache.networks.unchanged(name)],
      [...groups, cache.networks.remove(name)],
    );
  }

  /** Returns whether there was anything to write. */
  async function handOut(network: ObjectRecord, { port, members }: Allotment): Promise<boolean> {
    const { name, uuid } = network.metadata;
    const gone = cache.members.inGroup(name).filter(({ id }) => !members.has(nameOf(id)));
    const fresh = [...members].filter(([node, it]) => cache.members.get(`${name}/${node}`) !== it);
    // Those that go are first, as a newcomer may have been given one of their subnets.
    const rows = [
      ...gone.map(({ id }) => [cache.members.remove(id), cache.setUps.remove(id)]),
      ...fresh.map(([node, it]) => [
        cache.members.put(`${name}/${node}`, it),
        cache.setUps.remove(`${name}/${node}`),
      ]),
    ];
    if (rows.length === 0 && cache.networks.get(name)?.port === port) return false;
    await leadership.write(
      [cache.networks.unchanged(name)],
      [...rows.slice(0, ROWS_A_WRITE).flat(), cache.networks.put(name, { uuid, port })],
    );
    return true;
  }

  async function tidyServices(name: string): Promise<void> {
    const ledger = new Ledger(state, name);
    const table = ledger.services();
    const mayStay = (service: string, placement: Placement): boolean =>
      ledger.isSound(placement) && !ledger.trespassOf(service, placement.node);
    table.tidy(mayStay, new Date());
    if (table.changes.size === 0) return;
    const { guards, operations } = ledger.storing(table, ROWS_A_WRITE);
    await leadership.write(guards, operations);
    await tidyServices(name);
  }

  return {
    name: "networks",
    keys,
    watch: (enqueue) => [
      ...[cache.head, cache.members, cache.nodes, gossip].map((source) =>
        source.subscribe(() => keys().forEach(enqueue)),
      ),
      cache.setUps.subscribe((id) => enqueue(groupOf(id))),
    ],
    reconcile: async (name) => {
      const network = state.world.find(Network, "", name);
      const record = cache.networks.get(name);
      if (record && record.uuid !== network?.metadata.uuid) {
        await clear(name);
        return 0;
      }
      if (!network) return undefined;
      const allotment = allot(cache, state.world, network);
      if (await handOut(network, allotment)) return 0;

      const layout = layoutOf(cache, state.world, { network, ...allotment });
      const standings = standingsIn(leadership, layout);
      const id = objectId({ kind: Network.name, namespace: "", name });
      await leadership.setStatus(id, statusOf({ network, layout, standings, ...allotment }));
      await tidyServices(name);
      return ADDRESSES_KEPT_MS / 10;
    },
  };
}
