import { randomUUID } from "node:crypto";
import { Problem } from "../../../apis/problem.ts";
import { isRunning } from "../../../modules/programs/mark.ts";
import type { Log } from "../../log.ts";
import { nameOfWorkload, workloadBook } from "../../network/books.ts";
import type { Provisioner } from "../provisioner.ts";
import type { Announcer } from "./announcer.ts";
import { Chore } from "../chore.ts";
import { inspectContainer, type Container } from "./containers.ts";
import type { Roll, Workload } from "./roll.ts";
import type { View } from "./view.ts";

const PULSE_EVERY_MS = 100;
/** An engine is asked about a stopped container ever less often. */
const ASK_AGAIN = { soonestMs: 500, latestMs: 30_000, shareOfWait: 0.25 };
const MOST_WAITING = 256;
const STOPPED = "its container has stopped";

type Newcomer = Pick<Workload, "service" | "number" | "pins" | "uses">;
export type Deployment = Newcomer & { container: Container };

export interface WorkloadsParts {
  view: View;
  roll: Roll;
  announcer: Announcer;
  provisioner: Provisioner;
  log: Log;
}

/** Plugs containers into one Network, and follows them as they stop and start. */
export class Workloads {
  private readonly parts: WorkloadsParts;
  private readonly tending: Chore;
  private readonly announcing: Chore;
  private readonly watching: Chore;
  private queue: Promise<unknown> = Promise.resolve();
  private waiting = 0;
  private lastStopAt = performance.now();
  private isClosed = false;

  constructor(parts: WorkloadsParts) {
    const { announcer, log } = parts;
    this.parts = parts;
    this.tending = new Chore({ purpose: "follow containers", work: () => this.tend(), log });
    const takePulses = (): Promise<number | undefined> => Promise.resolve(this.takePulses());
    this.watching = new Chore({ purpose: "watch containers", work: takePulses, log });
    this.announcing = new Chore({
      purpose: "report instances",
      work: () => announcer.reconcile(),
      log,
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const { view, roll } = this.parts;
    const subscriptions = [
      view.changed.subscribe(this.announcing.wake),
      roll.changed.subscribe(this.announcing.wake),
      roll.changed.subscribe(this.watching.wake),
      roll.changed.subscribe(() => roll.loose.size > 0 && this.tending.wake()),
    ];
    await Promise.all([this.watching, this.tending, this.announcing].map((it) => it.run(signal)));
    for (const unsubscribe of subscriptions) unsubscribe();
  }

  /** If it throws, all is as it was. `refuse` is called in its turn, with the one that it replaces. */
  deploy(deployment: Deployment, refuse: (replaced?: Workload) => void): Promise<Workload> {
    const { service, number, container } = deployment;
    return this.inTurn(() => {
      const { workloads } = this.parts.roll;
      const old = workloads.find((it) => it.service === service && it.number === number);
      refuse(old);
      if (old?.container?.id !== container.id)
        return this.admit({ ...deployment, token: randomUUID() });
      return this.admit({ ...deployment, token: old.token }, old.address);
    });
  }

  /** Gives an instance of a Service a namespace, unless it has one. Its owner says when it is ready. */
  lodge(lodger: Newcomer & Pick<Workload, "token" | "failure">): Promise<Workload> {
    return this.inTurn(async () => {
      const known = this.parts.roll.workloads.find(({ token }) => token === lodger.token);
      if (known) await this.plugIn(known);
      return known ?? this.admit({ ...lodger, isManaged: true });
    });
  }

  undeploy(isMeant: (workload: Workload) => boolean): Promise<Workload[]> {
    const { roll, announcer } = this.parts;
    return this.inTurn(async () => {
      const dropped = roll.drop(isMeant);
      await roll.commit();
      // Without a quorum it is unplugged all the same, and withdrawn later.
      await Promise.allSettled(dropped.map((workload) => announcer.withdraw(workload)));
      await this.unplugLoose();
      return dropped;
    });
  }

  /** Returns the names of the steps that had to change something. */
  async replug(isMeant: (workload: Workload) => boolean): Promise<string[]> {
    const { roll } = this.parts;
    const changed = await this.eachInTurn(roll.workloads.filter(isMeant), async (workload) =>
      this.hasStopped(workload) ? [] : this.plugIn(workload),
    );
    return changed.flatMap((steps) => steps ?? []);
  }

  /** For good. */
  async removeAll(): Promise<void> {
    this.isClosed = true;
    await this.queue;
    this.parts.roll.drop(() => true);
    await this.unplugLoose();
  }

  private async admit(given: Omit<Workload, "address">, own?: string): Promise<Workload> {
    const { view, roll, announcer } = this.parts;
    const workload: Workload = { ...given, address: own ?? roll.freeAddressIn(view.own.subnet) };
    roll.arriving = workload.token;
    if (own === undefined) roll.loose.add(workload.address);
    try {
      await roll.commit();
      await this.plugIn(workload);
      workload.turn = await announcer.announce(workload);
      roll.put(workload);
      return workload;
    } finally {
      roll.arriving = undefined;
      await roll.commit();
      await this.unplugLoose();
    }
  }

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.isClosed) {
      const message = "this node is leaving the network";
      return Promise.reject(
        new Problem({ code: "Conflict", message, remedy: "Register it again." }),
      );
    }
    if (this.waiting >= MOST_WAITING) {
      const message = "too many containers are waiting to be attached";
      return Promise.reject(new Problem({ code: "Throttled", message, remedy: "Try again soon." }));
    }
    this.waiting += 1;
    const turn = this.queue.then(work).finally(() => (this.waiting -= 1));
    this.queue = turn.catch(() => undefined);
    return turn;
  }

  /** Deploys get their turns in between, and one that fails holds up no other. */
  private async eachInTurn<Result>(
    workloads: Workload[],
    work: (workload: Workload) => Promise<Result>,
  ): Promise<(Result | undefined)[]> {
    const { roll } = this.parts;
    const turns: Promise<Result | undefined>[] = [];
    for (const workload of workloads) {
      turns.push(
        this.inTurn(async () => (roll.workloads.includes(workload) ? work(workload) : undefined)),
      );
      await Promise.allSettled(turns.slice(-1));
    }
    return Promise.all(turns);
  }

  private plugIn({ address, container }: Workload): Promise<string[]> {
    const { view, provisioner } = this.parts;
    const pid = container && (container.process?.pid ?? 0);
    const place = { subnet: view.own.subnet, address, pid };
    return provisioner.apply(workloadBook(view.layout, place));
  }

  private async unplugLoose(): Promise<void> {
    const { roll, provisioner } = this.parts;
    for (const address of [...roll.loose]) {
      await provisioner.remove(nameOfWorkload(address));
      roll.loose.delete(address);
      await roll.commit();
    }
  }

  private hasStopped({ container }: Workload): boolean {
    return container !== undefined && !(container.process && isRunning(container.process));
  }

  private takePulses(): number | undefined {
    const { roll } = this.parts;
    const stopped = roll.workloads.filter((it) => !it.failure && this.hasStopped(it));
    for (const workload of stopped) workload.failure = STOPPED;
    if (stopped.length > 0) {
      this.lastStopAt = performance.now();
      roll.changed.notify();
      this.tending.wake();
    }
    return roll.workloads.some(({ container }) => container) ? PULSE_EVERY_MS : undefined;
  }

  private async tend(): Promise<number | undefined> {
    const { roll } = this.parts;
    await this.inTurn(() => this.unplugLoose());
    const failed = roll.workloads.filter(({ failure, container }) => failure && container);
    if (failed.length === 0) return undefined;
    await this.eachInTurn(failed, (workload) => this.follow(workload));
    const waitMs = (performance.now() - this.lastStopAt) * ASK_AGAIN.shareOfWait;
    return Math.min(Math.max(waitMs, ASK_AGAIN.soonestMs), ASK_AGAIN.latestMs);
  }

  /** One that runs again gets its address back. One that has been removed is undeployed. */
  private async follow(workload: Workload): Promise<void> {
    const { roll, provisioner } = this.parts;
    if (!workload.container) return;
    const { engine, id, process } = workload.container;
    if (process) {
      // Its name would keep the dead namespace, and its address, alive.
      await provisioner.remove(nameOfWorkload(workload.address));
      workload.container = { engine, id };
      await roll.commit();
    }
    const container = await inspectContainer(engine, id);
    if (container && !container.process) return;
    if (container) await this.plugIn({ ...workload, container });
    if (container && roll.workloads.includes(workload))
      roll.put({ ...workload, container, failure: undefined });
    else roll.drop((it) => it === workload);
    await roll.commit();
  }
}
