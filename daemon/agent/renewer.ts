import type { Notice } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { NodeKeys } from "../../apis/generated/tend/v1alpha/operations_pb.ts";
import { messageOf } from "../../apis/problem.ts";
import { Notifier, pause } from "../../apis/waiting.ts";
import type { Connection } from "../../client/connection.ts";
import type { Home } from "../home/home.ts";
import type { Enrolment } from "../home/settings.ts";
import { createNodeKeys, withPrivateKeys } from "../identity/enrolment.ts";
import { holderOf, renewalTimeOf, type Holder } from "../identity/holder.ts";
import { renewAloneIfExpired } from "../identity/self-renewal.ts";
import type { Log } from "../log.ts";
import { parseRecord } from "../state/records.ts";

/** The wall clock may jump, as when a host is woken, so no wait is long. */
const LONGEST_SLEEP_MS = 60_000;
const FIRST_BACKOFF_MS = 100;
/** A certificate that lasts this much longer than the Config says is from before that was changed. */
const LIFE_TOLERANCE_MS = 3_600_000;

interface Expectation extends Pick<Notice, "trustNumber" | "roles" | "gossipKeys"> {
  lifeMs: number;
}

export interface RenewerParts {
  home: Home;
  connection: Connection;
  onRenewed: () => Promise<void>;
  log: Log;
}

/** Keeps this node's certificates, roles and gossip keys as the cluster has them. */
export class Renewer {
  private readonly parts: RenewerParts;
  private readonly heard = new Notifier();
  private expected: Expectation | undefined;
  private fetchedGossipKeys = "";
  private known: { cert: string; holder: Holder } | undefined;

  constructor(parts: RenewerParts) {
    this.parts = parts;
  }

  heed({ trustNumber, roles, gossipKeys }: Notice, lifeMs: number): void {
    this.expected = { trustNumber, roles, gossipKeys, lifeMs };
    this.heard.notify();
  }

  async run(signal: AbortSignal): Promise<void> {
    const hasWork = (): boolean => this.waitMs() <= 0 || this.hasOldGossipKeys();
    let backoffMs = 0;
    while (!signal.aborted) {
      if (!hasWork()) backoffMs = 0;
      // If it is still due, the clock is wrong or a peer is behind.
      await pause(backoffMs, signal);
      const sleepMs = Math.min(this.waitMs(), LONGEST_SLEEP_MS);
      const { expected } = this;
      await this.heard.until(() => hasWork() || this.expected !== expected, sleepMs, signal);
      if (!hasWork()) continue;
      await this.catchUp().catch((error: unknown) => {
        const level = backoffMs < LONGEST_SLEEP_MS ? "debug" : "warn";
        this.parts.log[level]({ reason: messageOf(error) }, "cannot renew this node's keys");
      });
      backoffMs = Math.min(backoffMs * 2 + FIRST_BACKOFF_MS, LONGEST_SLEEP_MS);
    }
  }

  private async catchUp(): Promise<void> {
    const { home, connection, log } = this.parts;
    if (await renewAloneIfExpired(home)) log.warn({}, "certified this control peer anew, alone");
    if (this.expected && this.waitMs() <= 0) await this.renew();
    if (!this.expected || !this.hasOldGossipKeys()) return;
    const wanted = this.expected.gossipKeys;
    home.setGossipKeys((await connection.call(NodeKeys.method.fetchGossipKeys, {})).keys);
    this.fetchedGossipKeys = wanted;
  }

  private async renew(): Promise<void> {
    const { home, connection, log, onRenewed } = this.parts;
    const { publicKeys, privateKeys } = createNodeKeys();
    const request = { publicKey: publicKeys.node, storePublicKey: publicKeys.store };
    const { enrolment } = await connection.call(NodeKeys.method.renew, request);
    home.renew(withPrivateKeys(parseRecord<Enrolment>(enrolment), privateKeys));
    const expiresAt = new Date(this.holder().expiresAt).toISOString();
    log.info({ expiresAt, roles: home.settings.roles }, "renewed this node's certificates");
    await onRenewed();
  }

  private waitMs(): number {
    const { expected } = this;
    const holder = this.holder();
    if (!expected) return holder.expiresAt - Date.now();
    const isOutdated =
      holder.trustNumber !== expected.trustNumber ||
      this.parts.home.settings.roles.join() !== expected.roles.join() ||
      holder.expiresAt > Date.now() + expected.lifeMs + LIFE_TOLERANCE_MS;
    return isOutdated ? 0 : renewalTimeOf(holder, expected.lifeMs) - Date.now();
  }

  private hasOldGossipKeys(): boolean {
    return this.expected !== undefined && this.expected.gossipKeys !== this.fetchedGossipKeys;
  }

  private holder(): Holder {
    const { cert } = this.parts.home.credentials;
    if (this.known?.cert !== cert) this.known = { cert, holder: holderOf(cert) };
    return this.known.holder;
  }
}
