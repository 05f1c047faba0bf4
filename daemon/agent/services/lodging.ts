import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Endpoint } from "../../../apis/address.ts";
import { Problem } from "../../../apis/problem.ts";
import { pause } from "../../../apis/waiting.ts";
import { pathOf } from "../../../modules/links/plug.ts";
import { nameOfWorkload } from "../../network/books.ts";
import { namesOf } from "../../network/naming.ts";
import type { Assignment } from "../../services/entries.ts";
import { splitId } from "../../state/records.ts";
import type { Networks } from "../network/networks.ts";
import { withNamespace } from "../network/requests.ts";
import type { Workload } from "../network/roll.ts";
import type { Site } from "../network/site.ts";

/** For a change of the rotation to reach the other nodes, which mostly takes a tenth of this. */
export const SPREAD_MS = 1000;
const CALLERS_POLL_MS = 250;
const SITE_PATIENCE_MS = 10_000;
const NO_PINS = { roundRobin: [], closest: [], instance: [] };
const STARTING = "it is starting";

type Lodger = Assignment & Required<Pick<Assignment, "network">>;

/** An instance's place on its Network. It is made before the program starts, and outlasts restarts. */
export class Lodging {
  private readonly networks: Networks;
  private readonly lodger: Lodger;

  constructor(networks: Networks, lodger: Lodger) {
    this.networks = networks;
    this.lodger = lodger;
  }

  get endpoint(): Endpoint | undefined {
    const { workload } = this;
    return workload && { host: workload.address, port: this.lodger.network.port };
  }

  /** Only the first time needs a quorum. */
  async moveIn(): Promise<{ namespace: string; resolvConf: string; port: number }> {
    const { token, number, network } = this.lodger;
    const { namespace, name } = splitId(this.lodger.service);
    const site = await this.networks.awaitSite(network.name, SITE_PATIENCE_MS);
    if (!site) {
      const message = `this node is not on the Network "${network.name}"`;
      throw new Problem({ code: "Conflict", message, remedy: "Add it to the Network's target." });
    }
    await site.ready();
    const uses = network.uses?.map((it) => withNamespace(it, namespace));
    const service = `${name}.${namespace}`;
    const deployment = { token, service, number, uses, pins: NO_PINS, failure: STARTING };
    const { address } = await site.workloads.lodge(deployment);
    const { resolvConf } = namesOf(site.view.layout);
    return { namespace: pathOf(nameOfWorkload(address)), resolvConf, port: network.port };
  }

  /** Without a reason, its Service's addresses lead to it. */
  async keepOut(reason: string | undefined): Promise<void> {
    const { site, workload } = this;
    if (!site || !workload || workload.failure === reason) return;
    workload.failure = reason;
    await site.roll.commit();
  }

  /** Once it is kept out, waits for the connections that were made to it over the Network. */
  async awaitCallers(giveUpAt: number, signal: AbortSignal): Promise<void> {
    await pause(SPREAD_MS, signal);
    while (!signal.aborted && performance.now() < giveUpAt && (await this.hasCallers())) {
      await pause(CALLERS_POLL_MS, signal);
    }
  }

  async moveOut(): Promise<void> {
    await this.site?.workloads.undeploy(({ token }) => token === this.lodger.token);
  }

  private async hasCallers(): Promise<boolean> {
    const { endpoint } = this;
    if (!endpoint) return false;
    const namespace = `--net=${pathOf(nameOfWorkload(endpoint.host))}`;
    const listing = ["ss", "-Htn", "state", "established", `sport = :${endpoint.port}`];
    const options = { timeout: SITE_PATIENCE_MS };
    return promisify(execFile)("nsenter", [namespace, ...listing], options).then(
      ({ stdout }) => stdout.trim() !== "",
      // With its namespace gone it has none, and with too many to list it has some.
      (error: unknown) => error instanceof RangeError,
    );
  }

  private get site(): Site | undefined {
    return this.networks.site(this.lodger.network.name);
  }

  private get workload(): Workload | undefined {
    return this.site?.roll.workloads.find(({ token }) => token === this.lodger.token);
  }
}
