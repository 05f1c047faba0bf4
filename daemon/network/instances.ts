// A node's word on its own instances.
import { Problem } from "../../apis/problem.ts";
import { raiseEvent } from "../objects/events.ts";
import type { Amendment, State } from "../state/state.ts";
import type { Operation } from "../store/store.ts";
import { Ledger } from "./ledger.ts";
import type { Announcement, Withdrawal } from "./messages.ts";
import { splitService, type Placement } from "./records.ts";
import { capacityOf } from "./subnets.ts";

export interface Speaker {
  network: string;
  node: string;
}

/** Returns its turn, or 0 if the instance has been deployed anew since. */
export async function announce(
  state: State,
  speaker: Speaker,
  said: Announcement,
): Promise<number> {
  const { network, node } = speaker;
  const { service, number, address, token, failure, uses } = said;
  const placement = { node, address, token, failure, uses };
  await state.sync();
  return state.amend(`networks/${network}`, (): Amendment<number> => {
    const ledger = new Ledger(state, network);
    const { subnet } = ledger.member(node);
    const stored = state.cache.services.get(ledger.idOf(service));
    const { placement: before, turn: lastTurn = 0 } = stored?.instances[number] ?? {};
    const isSame = before?.node === node && before.token === token && before.address === address;
    if (!isSame && (said.turn ?? Infinity) <= lastTurn) return { result: 0 };
    const turn = isSame ? lastTurn : lastTurn + 1;

    const table = ledger.services();
    if (!isSame) refuseTrespass(ledger, service, placement);
    // Some of those may be on their way out.
    if (!isSame && table.countOn(node) >= 2 * capacityOf(subnet)) throw crowded(node);
    table.place(service, `${number}`, { placement, turn }, said);
    if (JSON.stringify(table.changes.get(service)) === JSON.stringify(stored))
      return { result: turn };
    const { guards, operations } = ledger.storing(table);
    const isNews = isSame && !before.failure !== !failure && !said.isManaged;
    const news = isNews ? [eventOf(state, speaker, said)] : [];
    return { guards, operations: [...operations, ...news], result: turn };
  });
}

export async function withdraw(state: State, speaker: Speaker, said: Withdrawal): Promise<void> {
  const { service, number, token } = said;
  await state.sync();
  await state.amend(`networks/${speaker.network}`, () => {
    const ledger = new Ledger(state, speaker.network);
    const { placement } = state.cache.services.get(ledger.idOf(service))?.instances[number] ?? {};
    if (placement?.node !== speaker.node || placement.token !== token) return { result: undefined };
    const table = ledger.services();
    table.vacate(service, `${number}`, new Date());
    return { ...ledger.storing(table), result: undefined };
  });
}

function crowded(node: string): Problem {
  const message = `${node} has more instances than its subnet has addresses`;
  return new Problem({ code: "Conflict", message, remedy: "Undeploy some." });
}

function refuseTrespass(ledger: Ledger, service: string, placement: Placement): void {
  const problem = ledger.trespassOf(service, placement.node);
  if (problem) {
    const message = `appName ${service}: ${problem.message}`;
    throw new Problem({ code: "Refused", message, remedy: problem.remedy });
  }
  if (ledger.isSound(placement)) return;
  const message = `${placement.address} is not an address that ${placement.node} may give a workload`;
  throw new Problem({ code: "Refused", message, remedy: "Deploy it again." });
}

function eventOf({ cache }: State, { network, node }: Speaker, said: Announcement): Operation {
  const { number: instance, failure: reason } = said;
  const { name: service, namespace } = splitService(said.service);
  const subject = `instance ${instance} of ${service}`;
  return raiseEvent(cache, namespace, {
    type: `network/instance/${reason ? "failed" : "recovered"}`,
    summary: reason ? `${subject} is out of rotation: ${reason}` : `${subject} is ready again`,
    node,
    data: { network, service, instance, reason },
  });
}
