import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { splitHostPort } from "../../apis/address.ts";
import { digestOf } from "../../apis/digest.ts";
import { outerEndpoint, PORT_OFFSETS } from "../../apis/kinds/node.ts";
import type { ServiceStatus } from "../../apis/kinds/service.ts";
import { toPlain } from "../../apis/values/plain.ts";
import type { TestCluster } from "./cluster.ts";
import { documents, manifest, object } from "./manifests.ts";

export const HOST = "shop.example.com";
const APP = readFileSync(new URL("app.mjs", import.meta.url));

export interface Asking {
  host?: string;
  method?: string;
  body?: string;
  headers?: Record<string, string>;
  agent?: Agent | false;
}

/** One request to an ingress, with the answer of `app.mjs` read. */
export function ask(endpoint: string, path: string, asking: Asking = {}) {
  const { host = HOST, method = "GET", body, headers, agent = false } = asking;
  const options = {
    ...splitHostPort(endpoint),
    path,
    method,
    agent,
    headers: { host, ...headers },
  };
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- whatever the app has said
  return new Promise<{ status: number } & Record<string, any>>((resolve, reject) => {
    const sent = request({ ...options, signal: AbortSignal.timeout(30_000) }, (response) => {
      text(response).then((answer) => {
        const said = answer.startsWith("{") ? JSON.parse(answer) : { text: answer };
        resolve({ status: response.statusCode ?? 0, ...said });
      }, reject);
    });
    sent.on("error", reject).end(body);
  });
}

/** Requests from several callers at once, until it is stopped. */
export class Load {
  readonly versions: Record<string, number> = {};
  readonly failures: string[] = [];
  slowestMs = 0;
  private readonly agent = new Agent({ keepAlive: true });
  private readonly callers: Promise<void>[];
  private isStopped = false;

  constructor(endpoints: string[], path: string, methods = ["GET", "POST"]) {
    this.callers = endpoints.flatMap((at) => methods.map((method) => this.call(at, path, method)));
    onTestFinished(async () => void (await this.stop()));
  }

  get count() {
    return Object.values(this.versions).reduce((sum, count) => sum + count, 0);
  }

  async stop() {
    this.isStopped = true;
    await Promise.all(this.callers);
    this.agent.destroy();
    return this;
  }

  private async call(endpoint: string, path: string, method: string) {
    const body = method === "POST" ? "an order" : undefined;
    for (let count = 0; !this.isStopped && count < 100_000; count++) {
      const startedAt = performance.now();
      const answer = await ask(endpoint, path, { method, body, agent: this.agent }).catch(
        (error: Error) => ({ status: 0, version: undefined, text: error.message }),
      );
      this.slowestMs = Math.max(this.slowestMs, performance.now() - startedAt);
      if (answer.status === 200)
        this.versions[answer.version] = (this.versions[answer.version] ?? 0) + 1;
      else this.failures.push(`${method} ${answer.status} ${answer.version ?? answer.text}`);
      // The cluster under test has the same two cores.
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
  }
}

export async function dig(endpoint: string, ...words: string[]) {
  const { host, port } = splitHostPort(endpoint)!;
  const flags = [`@${host}`, "-p", `${port}`, "+tries=1", "+time=2", "+nocookie"];
  return (await promisify(execFile)("dig", [...flags, ...words])).stdout;
}

export async function addressesOf(endpoint: string, ...words: string[]) {
  return (await dig(endpoint, "+short", ...words)).split("\n").filter(Boolean).sort();
}

/** The Services of a test cluster, all at one Domain. */
export class Shop {
  readonly cluster: TestCluster;

  constructor(cluster: TestCluster) {
    this.cluster = cluster;
  }

  door(node: string, role: "ingress" | "dns" = "ingress") {
    return outerEndpoint(this.cluster.home(node).settings, PORT_OFFSETS[role]);
  }

  /** Also gives node nN the public address 203.0.113.N, which nothing calls. */
  open(...more: string[]) {
    const labelled = ["n1", "n2", "n3"].map((name) =>
      manifest("Node", { name, labels: { "tend/public-address": `203.0.113.${name[1]}` } }),
    );
    return this.openDomain(...labelled, ...more);
  }

  openDomain(...more: string[]) {
    const domain = manifest("Domain", "shop", { host: HOST, namespace: "default" });
    return this.cluster.apply(documents(domain, ...more));
  }

  /** Stores `app.mjs` as these versions of a Service, each with more of a Component's spec. */
  versions(service: string, versions: Record<string, object>) {
    const objects = Object.entries(versions).map(([version, more]) => ({
      ...object("Component", `${service}-${version}`, {
        service,
        version,
        command: ["node", "app.mjs"],
        files: ["app.mjs"],
        memory: "128Mi",
        readiness: { path: "/ready", every: "200ms", failures: 1 },
        ...more,
      }),
      files: { "app.mjs": digestOf(APP) },
    }));
    return this.cluster.api.apply({ objects, contents: new Map([[digestOf(APP), APP]]) });
  }

  /** Gives how `tend apply` has ended. */
  serve(name: string, spec: object, ...flags: string[]) {
    const input = manifest("Service", name, { domain: "shop", ...spec });
    return this.cluster.tend(["apply", "-f", "-", ...flags], { input });
  }

  /** Deletes a Service when the current test ends, so that its instances take no time from others. */
  removeLater(name: string) {
    onTestFinished(async () => void (await this.cluster.api.delete([{ kind: "Service", name }])));
  }

  async status(name: string) {
    const { status } = await this.cluster.api.get({ kind: "Service", name });
    return {
      instances: [],
      deploys: [],
      ...(toPlain(status ?? null) as object),
    } as unknown as ServiceStatus;
  }

  /** Such as `1@n1 2@n3`, with a `?` after each that is not ready. */
  async layout(name: string) {
    const { instances } = await this.status(name);
    const words = instances.map((it) => `${it.version}@${it.node}${it.ready ? "" : "?"}`);
    return words.sort().join(" ");
  }

  async events(service: string) {
    const { items } = await this.cluster.api.list({ kind: "Event" });
    return items
      .sort((a, b) => Date.parse(a.metadata.createdAt!) - Date.parse(b.metadata.createdAt!))
      .map(({ spec }) => toPlain(spec) as { type: string; data?: { service?: string } })
      .flatMap(({ type, data }) => (data?.service === service ? [type] : []));
  }
}
