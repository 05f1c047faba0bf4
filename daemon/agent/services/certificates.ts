import { NodeServices } from "../../../apis/generated/tend/v1alpha/services_pb.ts";
import { asProblem } from "../../../apis/problem.ts";
import type { Connection } from "../../../client/connection.ts";
import { holderOf } from "../../identity/holder.ts";
import { createKeyPair } from "../../identity/key-pair.ts";
import type { Orders } from "../../ingress/orders.ts";
import type { Names } from "../../services/entries.ts";
import { keep, readKept } from "../shelf.ts";

/** Like a node's own, one from the cluster's CA is renewed after a third of its life. */
const RENEWED_AFTER = 1 / 3;

interface Held {
  cert: string;
  key: string;
  stamp: string;
  /** Absent for one from a Secret, which is the operator's to renew. */
  renewAt?: number;
}

/** An ingress node's certificates for Domains, by host. They are kept on its disk. */
export class Certificates {
  private readonly path: string;
  private readonly connection: Connection;
  private readonly held: Map<string, Held>;

  constructor(path: string, connection: Connection) {
    this.path = path;
    this.connection = connection;
    this.held = new Map(readKept<[string, Held][]>(path));
  }

  get orders(): Orders["certificates"] {
    return Object.fromEntries([...this.held].map(([host, { cert, key }]) => [host, { cert, key }]));
  }

  get renewInMs(): number {
    const times = Array.from(this.held.values(), ({ renewAt = Infinity }) => renewAt);
    return Math.max(0, Math.min(...times) - Date.now());
  }

  /** One that cannot be had leaves the old one in use. `onChange` is called even if it throws. */
  async refresh(domains: Names["domains"], onChange: () => Promise<void>): Promise<void> {
    const before = JSON.stringify([...this.held]);
    const hosts = new Set(domains.map(({ host }) => host));
    for (const host of this.held.keys()) if (!hosts.has(host)) this.held.delete(host);
    try {
      for (const domain of domains) await this.obtain(domain);
    } finally {
      if (JSON.stringify([...this.held]) !== before) {
        await onChange();
        await keep(this.path, [...this.held]);
      }
    }
  }

  private async obtain({ name, host, stamp }: Names["domains"][number]): Promise<void> {
    const known = this.held.get(host);
    if (known?.stamp === stamp && (known.renewAt ?? Infinity) > Date.now()) return;
    const { publicKey, privateKey } = createKeyPair();
    try {
      const request = { domain: name, publicKey };
      const { cert, key } = await this.connection.call(NodeServices.method.certify, request);
      const renewAt = Date.now() + (holderOf(cert).expiresAt - Date.now()) * RENEWED_AFTER;
      this.held.set(host, key ? { cert, key, stamp } : { cert, key: privateKey, stamp, renewAt });
    } catch (error) {
      // The Domain's status says so, and its stamp changes when that has been mended.
      if (!asProblem(error).isBadInput) throw error;
      if (known) this.held.set(host, { ...known, renewAt: undefined });
    }
  }
}
