import { randomBytes } from "node:crypto";
import type { CallOptions } from "../store.ts";
import { type Cluster, DEFAULT_TIMEOUT_MS } from "./cluster.ts";
import { says } from "./failures.ts";

const MAX_RENEWAL_PATIENCE_MS = 250;

export async function grantLease(
  cluster: Cluster,
  ttlSeconds: number,
  options?: CallOptions,
): Promise<string> {
  // Choosing the id here makes the request safe to repeat. It overflows a number, so it is text.
  const id = String((randomBytes(8).readBigUInt64BE() >> 1n) | 1n);
  await cluster.ask(async (endpoint, signal) => {
    try {
      await endpoint.call("leaseGrant", { ID: id, TTL: Math.ceil(ttlSeconds) }, signal);
    } catch (error) {
      if (!says(error, "lease already exists")) throw error;
    }
  }, options);
  return id;
}

export function renewLease(cluster: Cluster, id: string, options?: CallOptions): Promise<boolean> {
  const timeoutMs = options?.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  return cluster.ask(
    async (endpoint, signal) => {
      const stream = endpoint.open("leaseKeepAlive", signal);
      stream.write({ ID: id });
      for await (const response of stream) return Number(response.TTL) > 0;
      throw new Error("the member closed the stream without an answer");
    },
    { timeoutMs, patienceMs: Math.min(MAX_RENEWAL_PATIENCE_MS, timeoutMs / 4) },
  );
}

export function revokeLease(cluster: Cluster, id: string, options?: CallOptions): Promise<void> {
  return cluster.ask(async (endpoint, signal) => {
    try {
      await endpoint.call("leaseRevoke", { ID: id }, signal);
    } catch (error) {
      if (!says(error, "lease not found")) throw error;
    }
  }, options);
}
