import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { Problem } from "../../../apis/problem.ts";
import { pause } from "../../../apis/waiting.ts";
import type { Connection } from "../../../client/connection.ts";
import { someOf } from "../../coordination/petition.ts";
import type { Gossip } from "../../gossip/index.ts";
import { nameOfBook } from "../../network/books.ts";
import { namesOf } from "../../network/naming.ts";
import type { Herald } from "../herald.ts";
import { Announcer } from "./announcer.ts";
import { Chore } from "../chore.ts";
import { Roll } from "./roll.ts";
import { SetUp, type SetUpParts } from "./set-up.ts";
import { keep } from "../shelf.ts";
import { Traffic } from "./traffic.ts";
import type { View } from "./view.ts";
import { Workloads } from "./workloads.ts";

export const VIEW_SUFFIX = ".view";
/** The kernel is told first. */
const SAVE_DELAY_MS = 200;
const SET_UP_PATIENCE_MS = 15_000;
const SETTLE_PATIENCE_MS = 3000;
const MOST_NAMED = 20;

export interface SiteParts extends Pick<SetUpParts, "address" | "provisioner" | "sweepMs" | "log"> {
  folder: string;
  connection: Connection;
  gossip: Gossip;
  herald: Herald;
}

/** One Network on this node. Stopping it leaves all that it has made, so packets go on flowing. */
export class Site {
  readonly view: View;
  readonly roll: Roll;
  readonly workloads: Workloads;
  readonly announcer: Announcer;
  private readonly parts: SiteParts;
  private readonly traffic: Traffic;
  private readonly setUp: SetUp;
  private readonly reporting: Chore;
  private readonly saving: Chore;
  /** By this a later daemon knows that there is something to keep up, or to take down. */
  private readonly viewFile: string;

  constructor(view: View, parts: SiteParts) {
    const { folder, connection, log } = parts;
    const { name } = view.layout;
    const roll = new Roll(join(folder, `${name}.roll`));
    const announcer = new Announcer(connection, view, roll);
    const workloads = new Workloads({ ...parts, view, roll, announcer });
    const onRepair = (steps: string[]): void => this.tellOf(steps);
    this.view = view;
    this.parts = parts;
    this.roll = roll;
    this.announcer = announcer;
    this.workloads = workloads;
    this.viewFile = join(folder, name + VIEW_SUFFIX);
    this.traffic = new Traffic({ ...parts, view, roll, onRepair });
    this.setUp = new SetUp({
      ...parts,
      view,
      roll,
      workloads,
      prepare: async () => existsSync(this.viewFile) || this.save(),
      onSweep: () => this.traffic.doubt(),
      onRepair,
    });
    const save = (): Promise<undefined> => pause(SAVE_DELAY_MS).then(() => this.save());
    this.saving = new Chore({ purpose: `save the Network ${name}`, work: save, log });
    this.reporting = new Chore({
      purpose: `report on the Network ${name}`,
      work: () => this.report(),
      log,
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const subscriptions = this.subscribe();
    const work = [this.setUp, this.reporting, this.workloads].map((part) => part.run(signal));
    await Promise.all([...work, this.serve(signal)]);
    for (const unsubscribe of subscriptions) unsubscribe();
  }

  /** Throws if containers cannot be attached, even after a while. */
  async ready(): Promise<void> {
    const { setUp } = this;
    const isUsable = (): boolean => setUp.built !== undefined && !this.roll.outage;
    await setUp.changed.until(() => isUsable() || !!setUp.outcome?.problem, SET_UP_PATIENCE_MS);
    if (isUsable()) return;
    const { message = "it is still being set up", remedy = "Try again." } =
      setUp.outcome?.problem ?? {};
    const subject = `the Network "${this.view.layout.name}" is not ready on this node`;
    throw new Problem({ code: "Unreachable", message: `${subject}: ${message}`, remedy });
  }

  /** Waits until what this node knows is in its kernel. */
  async settle(): Promise<void> {
    await Promise.all([this.setUp.chore.catchUp(SETTLE_PATIENCE_MS), this.traffic.settle()]);
  }

  /** Takes a line in which the kernel tells of a change. */
  heed(line: string): void {
    const words = line.split(/[\s:@]+/);
    if (words.includes(namesOf(this.view.layout).balancer)) this.traffic.doubt();
    else this.setUp.heed(words);
  }

  /** For a site that has stopped. What is cut short is taken up again at the next start. */
  async takeDown(): Promise<void> {
    const { layout } = this.view;
    if (!existsSync(this.viewFile)) return;
    await this.workloads.removeAll();
    await this.traffic.remove();
    await this.parts.provisioner.remove(nameOfBook(layout.name));
    await rm(namesOf(layout).keyFile, { force: true });
    await this.roll.discard();
    await rm(this.viewFile);
  }

  private subscribe(): (() => void)[] {
    const { view, roll, setUp } = this;
    let { digest } = view;
    let { endpoint, hasDocker } = roll;
    return [
      view.changed.subscribe(() => {
        this.saving.wake();
        if (view.digest !== digest) setUp.chore.wake();
        digest = view.digest;
      }),
      roll.changed.subscribe(() => {
        if (roll.endpoint !== endpoint) this.reporting.wake();
        // Docker may have started since, and closed the host to forwarded packets.
        if (roll.hasDocker && !hasDocker) setUp.chore.wake();
        ({ endpoint, hasDocker } = roll);
      }),
      setUp.changed.subscribe(() => {
        const isCutOff = !!setUp.outcome?.problem && !(setUp.has("bridge") && setUp.has("tunnel"));
        roll.setOutage(isCutOff ? "its node cannot set the Network up" : undefined);
        this.reporting.wake();
      }),
    ];
  }

  /** Before the bridge is there, the ranges may yet turn out to be another's. */
  private async serve(signal: AbortSignal): Promise<void> {
    const { setUp } = this;
    const isDue = (): boolean => existsSync(this.viewFile) && setUp.has("bridge");
    while (!signal.aborted && !isDue())
      await setUp.changed.until(isDue, SET_UP_PATIENCE_MS, signal);
    if (signal.aborted) return;
    await Promise.all([this.traffic.run(signal), this.saving.run(signal)]);
    await Promise.allSettled([this.save()]);
  }

  private async report(): Promise<undefined> {
    const { link, outcome } = this.setUp;
    const tunnel = link && { ...link, ...this.roll.endpoint };
    if (outcome ?? tunnel) await this.announcer.report({ setUp: outcome, tunnel });
  }

  private async save(): Promise<undefined> {
    await keep(this.viewFile, this.view.toKept());
  }

  private tellOf(repaired: string[]): void {
    if (repaired.length === 0) return;
    const { name: network } = this.view.layout;
    const summary = `the Network ${network} repaired ${someOf(repaired)}`;
    const resources = repaired.slice(0, MOST_NAMED).map((step) => ({ step }));
    const data = { count: repaired.length, resources };
    void this.parts.herald.raise({ network, type: "drift/repaired", summary, data });
  }
}
