// Strikes as the schedule says, and mends each fault again.
import { pause } from "../../../apis/waiting.ts";
import type { History } from "../history.ts";
import { isStrain, type Blow, type Episode, type FaultName } from "../schedule.ts";
import type { Testbed } from "../testbed.ts";
import type { Fault } from "./fault.ts";
import { cut, oneWay, partition } from "./network.ts";
import { crash, freeze, powerCut } from "./processes.ts";
import { fullDisk, skew, starve } from "./resources.ts";

const FAULTS: Record<FaultName, Fault> = {
  "power-cut": powerCut,
  crash,
  freeze,
  cut,
  partition,
  "one-way": oneWay,
  "full-disk": fullDisk,
  starve,
  skew,
};

export class Nemesis {
  private readonly testbed: Testbed;
  private readonly history: History;
  private readonly leader: () => string | undefined;
  private readonly going = new Set<{ fault: FaultName; node: string }>();

  constructor(testbed: Testbed, history: History, leader: () => string | undefined) {
    this.testbed = testbed;
    this.history = history;
    this.leader = leader;
  }

  /** Returns with all mended. */
  async follow(lane: Episode[], signal: AbortSignal) {
    for (const { calmMs, blows } of lane) {
      await pause(calmMs, signal);
      if (signal.aborted) return;
      await Promise.all(blows.map((blow) => this.strike(blow, signal)));
    }
  }

  private async strike({ fault, order, isForLeader, forMs, skewMs }: Blow, signal: AbortSignal) {
    const leader = isForLeader ? this.leader() : undefined;
    const node = [...(leader ? [leader] : []), ...order].find((it) => this.mayStrike(fault, it))!;
    const rest = order.filter((other) => other !== node);
    const blow = { fault, node };
    const at = Date.now();
    this.going.add(blow);
    const { testbed } = this;
    const { mend, others = [] } = await FAULTS[fault]({ testbed, node, rest, forMs, skewMs });
    await pause(forMs, signal);
    await mend();
    this.going.delete(blow);
    this.history.add({ kind: "fault", at, fault, node, others, until: Date.now() });
  }

  /** A node may have an outage and a strain at once, unless the outage is a power cut. */
  private mayStrike(fault: FaultName, node: string) {
    return [...this.going].every(
      (other) =>
        other.node !== node ||
        (isStrain(fault) !== isStrain(other.fault) && ![fault, other.fault].includes("power-cut")),
    );
  }
}
