import type { Gossip } from "../../gossip/index.ts";
import type { Log } from "../../log.ts";
import { namesOf } from "../../network/naming.ts";
import { Balancer } from "./balancer.ts";
import { Chore } from "../chore.ts";
import { forgetStaleFlows } from "./flows.ts";
import { Neighbourhood } from "./neighbourhood.ts";
import { rotationOf, type Outlook } from "./rotation.ts";
import type { Roll } from "./roll.ts";
import type { View } from "./view.ts";

const SURVEY_EVERY_MS = 1000;
const REST_MS = 100;
const PROGRAM_PATIENCE_MS = 5000;

export interface TrafficParts {
  view: View;
  roll: Roll;
  gossip: Gossip;
  onRepair: (steps: string[]) => void;
  log: Log;
}

/** Has each service address lead to the instances that are ready, as seen from this node. */
export class Traffic {
  private readonly parts: TrafficParts;
  private readonly balancer: Balancer;
  private readonly neighbourhood: Neighbourhood;
  private readonly programming: Chore;
  private readonly surveying: Chore;
  private readonly forgetting: Chore;
  private readonly inspecting: Chore;
  private knownOutlook: Outlook | undefined;

  constructor(parts: TrafficParts) {
    const { view, gossip, log } = parts;
    this.parts = parts;
    this.balancer = new Balancer(namesOf(view.layout));
    this.neighbourhood = new Neighbourhood(gossip);
    const chore = (purpose: string, work: () => Promise<number | undefined>, restMs = 0): Chore =>
      new Chore({ purpose, work, restMs, log });
    this.programming = chore("program service addresses", () => this.program());
    this.inspecting = chore("read the service addresses", () => this.inspect(), REST_MS);
    this.forgetting = chore("end stale UDP flows", () => this.forget(), REST_MS);
    this.surveying = chore("tell which nodes are up", () => this.survey(), REST_MS);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { view, roll, gossip } = this.parts;
    const subscriptions = [
      view.changed.subscribe(this.programming.wake),
      roll.changed.subscribe(() => this.reconsider()),
      gossip.subscribe(this.surveying.wake),
    ];
    // Without the survey, a restart would put a dead node's instances back for a moment.
    await Promise.all([this.balancer.adopt(), this.survey()]);
    const chores = [this.programming, this.inspecting, this.surveying, this.forgetting];
    await Promise.all(chores.map((chore) => chore.run(signal)));
    for (const unsubscribe of subscriptions) unsubscribe();
  }

  /** Has the table read, and mended if need be. */
  doubt(): void {
    this.inspecting.wake();
  }

  /** Returns whether the kernel has all that is known now. */
  settle(): Promise<boolean> {
    return this.programming.settle(PROGRAM_PATIENCE_MS);
  }

  remove(): Promise<void> {
    return this.balancer.remove();
  }

  private reconsider(): void {
    this.knownOutlook = undefined;
    this.programming.wake();
  }

  private get outlook(): Outlook {
    return (this.knownOutlook ??= this.lookAround());
  }

  private lookAround(): Outlook {
    const { view, roll } = this.parts;
    const ready = new Set(roll.workloads.flatMap(({ token, failure }) => (failure ? [] : token)));
    return {
      // Of its own, a node knows best, and needs no quorum to know.
      isReady: ({ node, token, failure }) => (node === view.node ? ready.has(token) : !failure),
      isReachable: (node) => this.neighbourhood.isReachable(node),
      distanceTo: (node) => (node === view.node ? -1 : this.neighbourhood.distanceTo(node)),
    };
  }

  private async program(): Promise<undefined> {
    const { view, roll } = this.parts;
    const rotation = rotationOf(view.services.values(), this.outlook);
    const local = new Set(roll.workloads.map(({ address }) => address));
    if (await this.balancer.program({ rotation, local })) this.forgetting.wake();
  }

  private async inspect(): Promise<undefined> {
    if (!(await this.balancer.inspect())) return;
    if (await this.settle()) this.parts.onRepair(["the table of service addresses"]);
  }

  private async survey(): Promise<number> {
    const { view } = this.parts;
    const hosts = view.layout.members.filter(
      ({ node }) => node !== view.node && view.servicesOn(node).size > 0,
    );
    if (await this.neighbourhood.survey(hosts)) this.reconsider();
    return SURVEY_EVERY_MS;
  }

  /** A flow stays where it is when another instance comes closer. */
  private async forget(): Promise<undefined> {
    const { view } = this.parts;
    let live: Map<string, string[]> | undefined;
    await forgetStaleFlows(view.layout.serviceCidr, (address, workload) => {
      live ??= rotationOf(view.services.values(), { ...this.outlook, distanceTo: () => 0 });
      return live.get(address)?.includes(workload) ?? false;
    });
  }
}
