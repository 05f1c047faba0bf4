import { randomUUID } from "node:crypto";
import type { Finding } from "../apis/findings.ts";
import {
  Authorities,
  Backups,
  Doctor,
  Voters,
} from "../apis/generated/tend/v1alpha/operations_pb.ts";
import type * as messages from "../apis/generated/tend/v1alpha/operations_pb.ts";
import { Runs } from "../apis/generated/tend/v1alpha/runs_pb.ts";
import type { Connection } from "./connection.ts";
import { plain, type Fields } from "./messages.ts";

/** A peer that demotes itself stops in mid-call, and the store may have to elect a leader. */
const VOTER_PATIENCE_MS = 20_000;

export type AuthorityStanding = Fields<messages.AuthoritiesResponse>;
export type Restoration = Fields<messages.RestoreResponse>;

/** Keeping a cluster: its voters, its CA, backups, and the doctor. */
export class OperationCalls {
  private readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** It has its vote a few seconds later, which `status` shows. */
  async promote(node: string, { dryRun = false } = {}): Promise<void> {
    await this.connection.call(Voters.method.promote, { node, dryRun }, VOTER_PATIENCE_MS);
  }

  /** A node that `isUnaware` has not said that it knows, and may still have the cluster's keys. */
  async demote(node: string, { dryRun = false } = {}): Promise<{ isUnaware: boolean }> {
    const request = { node, dryRun };
    return plain(await this.connection.call(Voters.method.demote, request, VOTER_PATIENCE_MS));
  }

  async authority(): Promise<AuthorityStanding> {
    return plain(await this.connection.call(Authorities.method.describe, {}));
  }

  async rotateAuthority(): Promise<AuthorityStanding> {
    return plain(
      await this.connection.call(Authorities.method.rotate, { requestId: randomUUID() }),
    );
  }

  async retireAuthority({ force = false } = {}): Promise<AuthorityStanding> {
    const request = { requestId: randomUUID(), force };
    return plain(await this.connection.call(Authorities.method.retire, request));
  }

  /** The contents of a backup file, which holds the cluster's keys. */
  async backup(): Promise<Buffer> {
    let pieces: Uint8Array[] = [];
    const patienceMs = 5000;
    for await (const { content, offset } of this.connection.stream(
      Backups.method.export,
      () => ({}),
      { patienceMs },
    )) {
      if (offset === 0) pieces = [];
      pieces.push(content);
    }
    return Buffer.concat(pieces);
  }

  /** `backup` is a backup file without its blobs, which are given by digest. */
  async restore(backup: Uint8Array, blobs: ReadonlyMap<string, Uint8Array>): Promise<Restoration> {
    for (const content of blobs.values())
      await this.connection.call(Backups.method.stage, { content });
    const request = { backup, blobs: [...blobs.keys()], requestId: randomUUID() };
    return plain(await this.connection.call(Backups.method.restore, request));
  }

  /** Ends the pause that follows a restore. Returns whether there was one. */
  async resume(): Promise<boolean> {
    return (await this.connection.call(Runs.method.resume, {})).wasPaused;
  }

  async examine(): Promise<Finding[]> {
    const { findings } = await this.connection.call(Doctor.method.examine, {});
    return findings.map((it) => ({ ...plain(it), node: it.node || undefined }) as Finding);
  }
}
