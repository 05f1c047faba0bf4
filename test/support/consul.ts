import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, vi } from "vitest";
import { loopbackAddress } from "./cluster.ts";
import { FETCH_TIMEOUT_MS, fromCondaForge } from "./conda.ts";

export const CONSUL_TOKEN = "token-of-the-tests";

/** A Consul in its development mode, which denies all to those without the token. */
export function useConsul() {
  const host = loopbackAddress();
  const address = `http://${host}:8500`;
  let stopping: (() => Promise<unknown>) | undefined;
  const call = async (path: string, body?: object) => {
    const headers = { "x-consul-token": CONSUL_TOKEN };
    const request = { method: "PUT", headers, body: JSON.stringify(body ?? {}) };
    const response = await fetch(`${address}/v1/${path}`, request);
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
  };
  const start = async () => {
    const tokens = `tokens { master = "${CONSUL_TOKEN}", agent = "${CONSUL_TOKEN}" }`;
    const settings = [
      "disable_update_check = true",
      "ports { dns = -1, grpc = -1, serf_wan = -1 }",
      "connect { enabled = false }",
      `acl { enabled = true, default_policy = "deny", ${tokens} }`,
    ];
    const words = [
      "agent",
      "-dev",
      "-bind",
      host,
      "-client",
      host,
      ...settings.flatMap((it) => ["-hcl", it]),
    ];
    const child = spawn(await fromCondaForge("consul"), words, { env: {}, stdio: "ignore" });
    const ended = once(child, "exit");
    stopping = () => (child.kill("SIGKILL"), ended);
    await vi.waitFor(() => call("kv/ready"), { timeout: 60_000 });
  };
  const stop = async () => void (await stopping?.());
  beforeAll(start, FETCH_TIMEOUT_MS + 60_000);
  afterAll(stop);
  return {
    address,
    start,
    stop,
    /** An instance on a node that is only in the catalog, so that Consul itself contacts nothing. */
    register: (service: string, node: string, status: string) =>
      call("catalog/register", {
        Node: node,
        Address: "127.0.0.1",
        Service: { Service: service },
        Check: { CheckID: service, Name: `${service} answers`, Status: status, ServiceID: service },
      }),
    deregister: (node: string) => call("catalog/deregister", { Node: node }),
  };
}
