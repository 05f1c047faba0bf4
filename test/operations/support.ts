import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { ClientCredentials } from "../../apis/identity.ts";
import type { Problem } from "../../apis/problem.ts";
import { Channel } from "../../client/channel.ts";
import { Client } from "../../client/client.ts";
import { readConfig } from "../../client/config.ts";
import { Home } from "../../daemon/home/home.ts";
import { createKeyPair } from "../../daemon/identity/key-pair.ts";
import { ok } from "../support/cli.ts";
import { TestCluster } from "../support/cluster.ts";
import { object } from "../support/manifests.ts";

let nextPort = 19_000;

/** A dev cluster for the current test alone. */
export async function freshCluster(...flags: string[]) {
  const cluster = new TestCluster();
  onTestFinished(async () => {
    await cluster.dev("down", "--purge");
    cluster.cleanUp();
  });
  await cluster.dev("up", "--address", cluster.address, ...flags);
  return cluster;
}

/** A new User with a certificate. The namespace `*` stands for the whole cluster. */
export async function userOf(cluster: TestCluster, name: string, role?: string, where = "*") {
  const namespace = where === "*" ? "system" : where;
  const spec = { role, users: [name], clusterWide: where === "*" };
  const bindings = role ? [object("RoleBinding", name, spec, { namespace })] : [];
  await cluster.api.apply({ objects: [object("User", name), ...bindings] });
  const { publicKey, privateKey: key } = createKeyPair();
  const { ca, cert } = await cluster.api.users.certify({ user: name, publicKey });
  return { ca, cert, key };
}

/** The credentials of a worker that has joined, and runs no daemon. */
export async function workerOf(cluster: TestCluster, name: string, labels = {}) {
  const { token } = await cluster.api.invite({ roles: ["work"], labels });
  const folder = join(cluster.folder, "joined", `${(nextPort += 10)}`);
  const place = ["--name", name, "--address", cluster.address, "--port", `${nextPort}`];
  await ok(cluster.tend(["join", token, "--data-dir", folder, ...place]));
  return Home.open(folder).credentials.read();
}

export function tokenOnly(cluster: TestCluster, token?: string) {
  return { ca: readConfig(cluster.config).credentials.ca, token };
}

export function clientWith(cluster: TestCluster, credentials: ClientCredentials, node = "n1") {
  const client = new Client({ credentials, endpoints: [cluster.endpoint(node)] });
  onTestFinished(() => client.close());
  return client;
}

/** Unlike a client, it tries nothing again. */
export function channelWith(cluster: TestCluster, credentials: ClientCredentials, node = "n1") {
  const channel = new Channel(cluster.endpoint(node), credentials);
  onTestFinished(() => channel.close());
  return {
    call: (method, request: object = {}): Promise<Record<string, string>> =>
      channel.call(method, request, 20_000, new AbortController().signal),
    stream: (method, request: object = {}, signal = AbortSignal.timeout(60_000)) =>
      channel.stream(method, request, signal),
  };
}

/** The code of its problem, or `OK`. */
export function codeOf(call: Promise<unknown>) {
  return call.then(
    () => "OK",
    (problem: Problem) => problem.code,
  );
}

export async function httpOf(cluster: TestCluster, node = "n1"): Promise<string> {
  return (await cluster.json(["get", "node", node])).status.endpoints.http;
}

/** A bearer token of a new User. */
export async function tokenOf(cluster: TestCluster, name: string, role?: string, where?: string) {
  await userOf(cluster, name, role, where);
  return (await cluster.api.users.createToken({ user: name })).token;
}
