// Moves a Service from version to version.
import { readFileSync } from "node:fs";
import { digestOf } from "../../../apis/digest.ts";
import { outerEndpoint, PORT_OFFSETS } from "../../../apis/kinds/node.ts";
import { messageOf } from "../../../apis/problem.ts";
import { object } from "../../support/manifests.ts";
import { ask, HOST } from "../../support/services.ts";
import { STARVED_CORES } from "../faults/resources.ts";
import { NODES } from "../testbed.ts";
import { attempt, insist, repeat, type Stage, type Workload } from "./workload.ts";

const REST_MS = 10_000;
const VERSIONS = ["1", "2", "3"];
const SERVICE = { name: "shop" };
const APP = readFileSync(new URL("../../support/app.mjs", import.meta.url));

function componentOf(version: string) {
  const spec = {
    service: SERVICE.name,
    version,
    command: ["node", "app.mjs"],
    files: ["app.mjs"],
    memory: "128Mi",
    // Cgroups of version 1 refuse to starve a host of what a container in it is allowed.
    cpu: STARVED_CORES,
    readiness: { path: "/ready" },
  };
  return { ...object("Component", `shop-${version}`, spec), files: { "app.mjs": digestOf(APP) } };
}

export async function deploys({ testbed, history, api }: Stage): Promise<Workload> {
  const submission = {
    objects: [
      object("Domain", "shop", { host: HOST, namespace: "default" }),
      ...VERSIONS.map(componentOf),
      object("Service", SERVICE.name, { domain: "shop", traffic: { 1: 100 }, scale: { min: 2 } }),
    ],
    contents: new Map([[digestOf(APP), APP]]),
  };
  await insist(() => api.apply(submission));

  async function deploy(version: string, signal: AbortSignal) {
    const { id } = await api.services.deploy(SERVICE, { version });
    for await (const { phase, message } of api.services.follow(SERVICE, id)) {
      if (phase === "failed") throw new Error(message);
      if (signal.aborted) return;
    }
  }

  const versionAt = (node: string) =>
    ask(outerEndpoint(testbed.node(node).home.settings, PORT_OFFSETS.ingress), "/shop").then(
      ({ status, version }) => version ?? `the status ${status}`,
      messageOf,
    );

  return {
    drive: (signal) =>
      repeat(REST_MS, signal, (count) =>
        attempt(history, "deploy", count, () => deploy(VERSIONS[count % VERSIONS.length]!, signal)),
      ),
    async states() {
      const { spec } = await api.get({ kind: "Service", ...SERVICE });
      const traffic = [...(spec.get("traffic") as Map<string, bigint>)];
      const wanted = traffic.flatMap(([version, share]) => (share > 0 ? [version] : [])).join();
      return Promise.all(
        NODES.map(async (node) => ({
          subject: `the version served at ${node}`,
          wanted,
          found: await versionAt(node),
        })),
      );
    },
  };
}
