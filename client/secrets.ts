import { randomUUID } from "node:crypto";
import { Secrets } from "../apis/generated/tend/v1alpha/secrets_pb.ts";
import type { Connection } from "./connection.ts";

export interface Rekeying {
  keyNumber: number;
  /** How many Secrets were encrypted anew. */
  secrets: number;
  /** The control peers that fetch the new root key when they are back. */
  absentPeers: string[];
}

/** What `tend secret` asks of a cluster. */
export class SecretCalls {
  private readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** The public key that `seal` takes. */
  async recipient(): Promise<string> {
    return (await this.connection.call(Secrets.method.recipient, {})).recipient;
  }

  /** Makes these generated values anew, by default all, and returns their keys. */
  async rotate(secret: { namespace?: string; name: string; keys?: string[] }): Promise<string[]> {
    const request = { ...secret, requestId: randomUUID() };
    return (await this.connection.call(Secrets.method.rotate, request)).keys;
  }

  /** Replaces the keys under which Secrets are stored. No value changes. */
  async rekey(): Promise<Rekeying> {
    const response = await this.connection.call(Secrets.method.rekey, { requestId: randomUUID() });
    const { keyNumber, secrets, absentPeers } = response;
    return { keyNumber, secrets, absentPeers };
  }
}
