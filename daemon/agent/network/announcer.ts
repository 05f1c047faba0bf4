import { isDeepStrictEqual } from "node:util";
import { NodeNetworks } from "../../../apis/generated/tend/v1alpha/networks_pb.ts";
import { encodeValue } from "../../../apis/values/codec.ts";
import { fromPlain } from "../../../apis/values/plain.ts";
import { allOrFirstFailure } from "../../../apis/waiting.ts";
import type { Connection } from "../../../client/connection.ts";
import type { Report, Withdrawal } from "../../network/messages.ts";
import { placedIn } from "../../network/records.ts";
import type { Roll, Workload } from "./roll.ts";
import type { View } from "./view.ts";

/** All that a node tells the cluster of one Network. */
export class Announcer {
  private readonly connection: Connection;
  private readonly view: View;
  private readonly roll: Roll;

  constructor(connection: Connection, view: View, roll: Roll) {
    this.connection = connection;
    this.view = view;
    this.roll = roll;
  }

  async report(report: Report): Promise<void> {
    await this.connection.call(NodeNetworks.method.report, this.messageOf(report));
  }

  /** Returns its turn, or 0 if the instance has been deployed anew since. */
  async announce(workload: Workload): Promise<number> {
    const said = { ...workload, container: undefined, failure: this.failureOf(workload) };
    return (await this.connection.call(NodeNetworks.method.announce, this.messageOf(said))).turn;
  }

  async withdraw({ service, number, token }: Withdrawal): Promise<void> {
    const message = this.messageOf({ service, number, token });
    await this.connection.call(NodeNetworks.method.withdraw, message);
  }

  /** Whether the table that this node has been sent says of a workload what the node does. */
  isKnown(workload: Workload): boolean {
    const { service, number, token } = workload;
    const { placement } = this.view.services.get(service)?.instances[number] ?? {};
    return placement?.token === token && placement.failure === this.failureOf(workload);
  }

  /** Puts right whatever that table has wrong about this node. One refusal holds up nothing else. */
  async reconcile(): Promise<undefined> {
    const { view, roll } = this;
    const tokens = new Set([roll.arriving, ...roll.workloads.map(({ token }) => token)]);
    const withdrawals = [...view.servicesOn(view.node)].flatMap((service) =>
      placedIn(view.services.get(service) ?? { instances: {} })
        .filter(([, placement]) => placement.node === view.node && !tokens.has(placement.token))
        .map(([number, { token }]) => this.withdraw({ service, number: Number(number), token })),
    );
    const updates = roll.workloads.map((workload) =>
      this.isKnown(workload) ? this.remember(workload) : this.restate(workload),
    );
    await allOrFirstFailure([...withdrawals, ...updates]);
  }

  private async restate(workload: Workload): Promise<void> {
    const turn = await this.announce(workload);
    if (turn === workload.turn) return;
    if (turn === 0) this.roll.drop((it) => it === workload);
    else workload.turn = turn;
    await this.roll.commit();
  }

  /** So that it can ask for the same addresses of a store that has been restored. */
  private async remember(workload: Workload): Promise<void> {
    const {
      roundRobin = [],
      closest = [],
      instances = {},
    } = this.view.services.get(workload.service) ?? {};
    const had = { roundRobin, closest, instance: instances[workload.number]?.addresses ?? [] };
    if (isDeepStrictEqual(had, workload.had)) return;
    workload.had = had;
    await this.roll.commit();
  }

  private failureOf({ failure }: Workload): string | undefined {
    return failure ?? this.roll.outage;
  }

  private messageOf(said: object): { network: string; text: string } {
    return { network: this.view.layout.name, text: encodeValue(fromPlain(said)) };
  }
}
