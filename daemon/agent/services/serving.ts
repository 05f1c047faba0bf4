import { once } from "node:events";
import { digestOf } from "../../../apis/digest.ts";
import { NodeServices } from "../../../apis/generated/tend/v1alpha/services_pb.ts";
import type { Connection } from "../../../client/connection.ts";
import { NameServers } from "../../dns/name-servers.ts";
import type { Gossip } from "../../gossip/index.ts";
import type { Home } from "../../home/home.ts";
import { Gateway } from "../../ingress/gateway.ts";
import type { Reply } from "../../ingress/orders.ts";
import type { Log } from "../../log.ts";
import type { Question } from "../../runs/questions.ts";
import { KEYS } from "../../services/entries.ts";
import type { Capacity } from "../../services/reports.ts";
import { Chore } from "../chore.ts";
import { Builder } from "../functions/builder.ts";
import { Languages } from "../functions/languages.ts";
import { Pools } from "../functions/pools.ts";
import { Sandboxes } from "../functions/sandboxes.ts";
import type { Networks } from "../network/networks.ts";
import type { Provisioner } from "../provisioner.ts";
import { Bulletin } from "./bulletin.ts";
import { CapacityGauge, differsNotably, isolationAt } from "./capacity.ts";
import { Dossier } from "./dossier.ts";
import { Frontage } from "./frontage.ts";
import { Instances } from "./instances.ts";
import { Pantry } from "./pantry.ts";
import { endpointsFor } from "./ports.ts";

const GAUGE_EVERY_MS = 5000;
const NO_REPLY: Reply = { status: 502, fields: [], body: "" };
const ECHO_PATIENCE_MS = 2000;

export interface ServingParts {
  home: Home;
  connection: Connection;
  gossip: Gossip;
  networks: Networks;
  provisioners: Record<"instances" | "preloading", Provisioner>;
  log: Log;
}

/** A node's work, ingress and DNS roles. All three go on without the cluster. */
export class Serving {
  private readonly parts: ServingParts;
  private readonly bulletin: Bulletin;
  private readonly gateway: Gateway;
  private readonly frontage: Frontage;
  private readonly instances: Instances;
  private readonly functions: { languages: Languages; sandboxes: Sandboxes; pools: Pools };
  private readonly builder: Builder;
  private readonly nameServers: NameServers;
  private readonly naming: Chore;
  private readonly gauging: Chore;
  private readonly gauge: CapacityGauge;
  private toldCapacity: Capacity | undefined;

  constructor(parts: ServingParts) {
    const { home, connection, gossip, provisioners, log } = parts;
    const { name: node, address } = home.settings;
    const bulletin = new Bulletin(home.path("services", "bulletin"), connection, log);
    const gateway = new Gateway({ node, log });
    const isolation = isolationAt(address);
    const pantryFor = (what: string): Pantry =>
      new Pantry({
        folder: home.path("services", what),
        connection,
        provisioner: provisioners.preloading,
      });
    const languages = new Languages(bulletin, pantryFor("runtimes"));
    const sandboxes = new Sandboxes({
      folder: Sandboxes.folderIn(home),
      isolation,
      provisioner: provisioners.instances,
      log,
    });
    const pools = new Pools({ sandboxes, languages, log, onHealth: () => this.gauging.wake() });
    this.functions = { languages, sandboxes, pools };
    this.builder = new Builder({
      ...parts,
      bulletin,
      sandboxes,
      languages,
      pantry: pantryFor("sources"),
    });
    this.parts = parts;
    this.bulletin = bulletin;
    this.gateway = gateway;
    this.frontage = new Frontage({ ...parts, bulletin, gateway });
    this.instances = new Instances({
      ...parts,
      bulletin,
      gateway,
      folder: Dossier.folderIn(home),
      isolation,
      pools,
      provisioner: provisioners.instances,
      pantry: pantryFor("components"),
    });
    this.nameServers = new NameServers({ node, gossip, atlas: bulletin });
    this.gauge = new CapacityGauge(address);
    const name = (): Promise<undefined> =>
      this.nameServers.serveAt(endpointsFor("dns", home, bulletin));
    this.naming = new Chore({ purpose: "serve DNS", work: name, log });
    this.gauging = new Chore({ purpose: "report its room", work: () => this.tellCapacity(), log });
  }

  /** False while it cannot listen where clients are sent. Otherwise it has nothing to say. */
  get isIngressWell(): false | undefined {
    return this.bulletin.names.domains.length > 0 && this.gateway.troubles.size > 0
      ? false
      : undefined;
  }

  /** Whether a notice says that there is anything to hear. */
  heed(hasServices: boolean, { isFirst }: { isFirst: boolean }): void {
    if (hasServices) this.bulletin.callFor();
    // The store may have been restored.
    if (isFirst) this.toldCapacity = undefined;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { bulletin } = this;
    const { gossip } = this.parts;
    // Cut off from the control peers, it would hear of its neighbours from nobody else.
    gossip.introduce(Array.from(bulletin.nodes, ([name, it]) => ({ name, address: it.gossip })));
    bulletin.follow((keys) => {
      if (!this.toldCapacity) this.gauging.wake();
      if (keys.includes(KEYS.languages)) this.functions.pools.filling.wake();
      if (keys.includes(KEYS.names) || keys.includes(KEYS.nodes)) this.naming.wake();
    });
    const parts = [bulletin, this.frontage, this.naming, this.gauging];
    const stopped = signal.aborted ? Promise.resolve() : once(signal, "abort");
    await Promise.all([
      ...parts.map((part) => part.run(signal)),
      this.work(signal),
      stopped.then(() => this.gateway.close()).then(() => this.functions.sandboxes.close()),
    ]);
    await this.nameServers.serveAt([]);
  }

  /** The answer is JSON text. */
  async answer(
    question: Extract<
      Question,
      { kind: "entry" | "tally" | "history" | "loads" | "invoke" | "output" }
    >,
  ): Promise<string> {
    const { gateway } = this;
    if (question.kind === "output") return JSON.stringify(this.instances.output(question));
    if (question.kind === "tally") return JSON.stringify(await gateway.tally(question.service));
    if (question.kind === "history") return JSON.stringify(await gateway.history(question.service));
    if (question.kind === "loads") return JSON.stringify(await gateway.loads());
    if (question.kind === "invoke")
      return JSON.stringify((await gateway.invoke(question.invocation)) ?? NO_REPLY);

    const { entries, changed } = this.bulletin;
    const isKnown = (): boolean => digestOf(entries.get(question.key) ?? "") === question.digest;
    const hasHeard = await changed.until(isKnown, ECHO_PATIENCE_MS);
    await Promise.all([this.frontage.settle(), this.naming.catchUp(ECHO_PATIENCE_MS)]);
    return JSON.stringify(hasHeard);
  }

  private async work(signal: AbortSignal): Promise<void> {
    const { languages, sandboxes, pools } = this.functions;
    const dossiers = Dossier.allIn(Dossier.folderIn(this.parts.home));
    await Promise.all([
      sandboxes.clearUp(dossiers.flatMap(({ kept }) => kept.lives ?? [])),
      languages.tidy().catch(() => undefined),
      this.instances.run(signal, dossiers),
      pools.filling.run(signal),
      this.builder.run(signal),
    ]);
  }

  private async tellCapacity(): Promise<number | undefined> {
    const { home, connection } = this.parts;
    if (!home.settings.roles.includes("work") || !this.bulletin.isFresh) return undefined;
    const capacity = { ...this.gauge.read(), brokenRuntimes: this.functions.pools.broken };
    if (differsNotably(this.toldCapacity, capacity)) {
      await connection.call(NodeServices.method.reportCapacity, { text: JSON.stringify(capacity) });
      this.toldCapacity = capacity;
    }
    return GAUGE_EVERY_MS;
  }
}
