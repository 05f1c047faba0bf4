import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { createKeyPair } from "../../daemon/identity/key-pair.ts";
import { TestCluster as EtcdCluster } from "../daemon/store/etcd/test-cluster.ts";
import { launch, ROOT } from "../support/cli.ts";
import { FETCH_TIMEOUT_MS, fromCondaForge } from "../support/conda.ts";
import { selfSigned } from "../support/self-signed.ts";
import { temporaryFolder } from "../support/temporary.ts";

const PORT = 6443;

/** A real kube-apiserver, with no kubelet and no controllers. Returns the way to call it. */
async function startApiServer() {
  const [program, etcd] = await Promise.all([
    fromCondaForge("kube-apiserver", "kubernetes-server"),
    EtcdCluster.start(1),
  ]);
  onTestFinished(() => etcd.destroy());
  const { host } = etcd;
  const files = {
    ...etcd.credentials,
    ...createKeyPair(),
    tokens: "secret,test,1,system:masters\n",
  };
  const cwd = temporaryFolder(files);
  const tls = selfSigned(cwd, host);
  const flags = {
    "etcd-servers": etcd.members[0]!.options.clientUrl,
    "etcd-cafile": "ca",
    "etcd-certfile": "cert",
    "etcd-keyfile": "key",
    "bind-address": host,
    "advertise-address": host,
    "secure-port": PORT,
    "endpoint-reconciler-type": "none",
    "tls-cert-file": tls.cert,
    "tls-private-key-file": tls.key,
    "token-auth-file": "tokens",
    "service-account-issuer": "https://test.invalid",
    "service-account-key-file": "publicKey",
    "service-account-signing-key-file": "privateKey",
    "service-cluster-ip-range": "192.0.2.0/24",
    "disable-admission-plugins": "ServiceAccount",
  };
  const server = launch(
    program,
    Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    { cwd },
  );
  onTestFinished(async () => {
    server.child.kill("SIGKILL");
    await server.ended;
  });

  const call = async (path: string, body?: object) => {
    const headers = { authorization: "Bearer secret", "content-type": "application/json" };
    const options = {
      host,
      port: PORT,
      path,
      headers,
      ca: readFileSync(tls.cert),
      method: body ? "POST" : "GET",
    };
    const [response] = await once(request(options).end(body && JSON.stringify(body)), "response");
    return {
      status: response.statusCode,
      warning: response.headers.warning,
      body: await text(response),
    };
  };
  const answer = () =>
    call("/api/v1/namespaces/default").then(
      ({ status }) => status,
      () => server.output.stderr.slice(-2000),
    );
  await expect.poll(answer, { timeout: 60_000, interval: 250 }).toBe(200);
  return (object) => {
    const group = object.apiVersion === "v1" ? "api" : "apis";
    const place = object.kind === "Namespace" ? "" : "namespaces/tend/";
    return call(
      `/${group}/${object.apiVersion}/${place}${object.kind.toLowerCase()}s?fieldValidation=Strict`,
      object,
    );
  };
}

test(
  "kube-apiserver takes the StatefulSet, and its pod, under the restricted policy",
  { timeout: FETCH_TIMEOUT_MS },
  async () => {
    const create = await startApiServer();
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    await create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "tend", labels } });
    const objects = parseAllDocuments(
      readFileSync(join(ROOT, "deploy", "statefulset.yaml"), "utf8"),
    ).map((it) => it.toJS());
    const set = objects.find(({ kind }) => kind === "StatefulSet");
    // As the StatefulSet's controller would make it.
    const { spec } = set.spec.template;
    const volumes = [
      ...spec.volumes,
      { name: "data", persistentVolumeClaim: { claimName: "data-tend-0" } },
    ];
    const pod = {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "tend-0" },
      spec: { ...spec, volumes },
    };

    for (const object of [...objects, pod]) {
      const { body, ...outcome } = await create(object);
      expect(outcome, body).toEqual({ status: 201, warning: undefined });
    }
    expect(set.spec.replicas).toBe(3);
    const misspelt = { ...set, metadata: { name: "other" }, spec: { ...set.spec, replicaz: 3 } };
    expect((await create(misspelt)).body).toContain("unknown field");
    const privileged = {
      ...pod,
      metadata: { name: "other" },
      spec: { ...pod.spec, securityContext: {} },
    };
    expect((await create(privileged)).body).toContain("violates PodSecurity");
  },
);
