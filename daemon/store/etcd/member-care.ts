// What a control peer does for its own etcd member. None of it needs a leader: a full store has none.
import type { Credentials } from "../../../apis/identity.ts";
import { MiB } from "../../../apis/limits.ts";
import { messageOf } from "../../../apis/problem.ts";
import { pause } from "../../../apis/waiting.ts";
import { certificatesIn } from "../../identity/holder.ts";
import type { Log } from "../../log.ts";
import { etcdQuotaBytes } from "../quota.ts";
import type { Store } from "../store.ts";
import { Endpoint } from "./endpoint.ts";
import { says } from "./failures.ts";

const CHECK_EVERY_MS = 2000;
const CALL_TIMEOUT_MS = 5000;
const DEFRAGMENT_TIMEOUT_MS = 120_000;
/** A store whose data is really that large must not be defragmented without end. */
const RESCUE_EVERY_MS = 15_000;
/** Less waste than this is not worth the moment for which a member stops answering. */
const LEAST_WASTE_BYTES = 128 * MiB;
/** Held by the one member that may be out of service. */
const TURN_KEY = "maintenance";
const TURN_SECONDS = 150;
/** A CA that has been retired is not trusted longer than this for the sake of a voter that is away. */
const LONGEST_DELAY_MS = 60_000;

export interface CareOptions {
  store: Store;
  clientUrl: string;
  credentials: Credentials;
  restart: () => Promise<void>;
  log: Log;
}

export class MemberCare {
  private readonly options: CareOptions;
  private readonly endpoint: Endpoint;
  /** etcd reads its own certificate at every handshake, but its CAs only when it starts. */
  private trusted: string[];
  private staleSince: number | undefined;
  private rescuedAt = -Infinity;

  constructor(options: CareOptions) {
    this.options = options;
    this.endpoint = new Endpoint(options.clientUrl, options.credentials);
    this.trusted = certificatesIn(options.credentials.ca);
  }

  async run(signal: AbortSignal): Promise<void> {
    for (;;) {
      await pause(CHECK_EVERY_MS, signal);
      if (signal.aborted) break;
      try {
        await this.dropRetiredAuthority(signal);
        await this.reclaimSpace(signal);
      } catch (error) {
        this.options.log.debug({ reason: messageOf(error) }, "cannot look after etcd now");
      }
    }
    this.endpoint.close();
  }

  private async dropRetiredAuthority(signal: AbortSignal): Promise<void> {
    const { credentials, restart, log } = this.options;
    const wanted = certificatesIn(credentials.ca);
    if (this.trusted.every((authority) => wanted.includes(authority))) return;
    const work = async (): Promise<void> => {
      await restart();
      this.trusted = wanted;
      this.staleSince = undefined;
      log.info({}, "restarted etcd, which no longer trusts the retired CA");
      // The next member waits until this one is back.
      for (let tries = 0; tries < 100 && !signal.aborted; tries++) {
        if (await this.status().catch(() => undefined)) return;
        await pause(CHECK_EVERY_MS / 10, signal);
      }
    };
    this.staleSince ??= performance.now();
    await (performance.now() - this.staleSince > LONGEST_DELAY_MS ? work() : this.inTurn(work));
  }

  private async reclaimSpace(signal: AbortSignal): Promise<void> {
    const { sizeBytes, usedBytes, revision, isFull } = await this.status();
    if (isFull) return this.rescue(revision, signal);
    const leastWaste = Math.min(LEAST_WASTE_BYTES, etcdQuotaBytes() / 8);
    if (sizeBytes - usedBytes < Math.max(leastWaste, usedBytes / 2)) return;
    await this.inTurn(() => this.defragment(signal));
  }

  private async rescue(revision: number, signal: AbortSignal): Promise<void> {
    if (performance.now() - this.rescuedAt < RESCUE_EVERY_MS) return;
    this.rescuedAt = performance.now();
    const { endpoint } = this;
    const { log } = this.options;
    log.warn({}, "the store is full, so its history is dropped");
    await endpoint
      .call("compact", { revision, physical: true }, within(DEFRAGMENT_TIMEOUT_MS, signal))
      .catch((error: unknown) => {
        if (!says(error, "has been compacted")) throw error;
      });
    await this.defragment(signal);
    if ((await this.status()).sizeBytes > etcdQuotaBytes() * 0.95) return;

    // A member that is still too large raises the alarm again.
    const { alarms } = await endpoint.call("alarm", { action: "Get" }, within(CALL_TIMEOUT_MS));
    for (const { memberID, alarm } of alarms.filter((it) => it.alarm === "Nospace")) {
      await endpoint.call(
        "alarm",
        { action: "Deactivate", memberID, alarm },
        within(CALL_TIMEOUT_MS),
      );
    }
    log.info({}, "the store takes writes again");
  }

  private async defragment(signal: AbortSignal): Promise<void> {
    const { sizeBytes: before } = await this.status();
    await this.endpoint.call("defragment", {}, within(DEFRAGMENT_TIMEOUT_MS, signal));
    this.options.log.info({ before, after: (await this.status()).sizeBytes }, "defragmented etcd");
  }

  /** Does nothing while another member has the turn, or is away. */
  private async inTurn(work: () => Promise<void>): Promise<void> {
    const { store } = this.options;
    if (await store.get(TURN_KEY)) return;
    const { hasQuorum, members } = await store.status();
    if (!hasQuorum || members.some((it) => !it.isLearner && !it.isReachable)) return;
    const lease = await store.grantLease(TURN_SECONDS);
    try {
      const { committed } = await store.commit({
        guards: [{ key: TURN_KEY, createRevision: 0 }],
        operations: [{ kind: "put", key: TURN_KEY, value: Buffer.alloc(0), lease }],
      });
      if (committed) await work();
    } finally {
      await store.revokeLease(lease);
    }
  }

  private async status(): Promise<
    Record<"sizeBytes" | "usedBytes" | "revision", number> & { isFull: boolean }
  > {
    const { dbSize, dbSizeInUse, header, errors } = await this.endpoint.call(
      "status",
      {},
      within(CALL_TIMEOUT_MS),
    );
    return {
      sizeBytes: Number(dbSize),
      usedBytes: Number(dbSizeInUse),
      revision: Number(header.revision),
      isFull: errors.some((error) => error.includes("NOSPACE")),
    };
  }
}

/** Node 20 can collect a timeout that only `AbortSignal.any` refers to, so this has its own timer. */
function within(timeoutMs: number, stop?: AbortSignal): AbortSignal {
  const limit = new AbortController();
  const end = (): void => {
    stop?.removeEventListener("abort", end);
    limit.abort();
  };
  setTimeout(end, timeoutMs).unref();
  stop?.addEventListener("abort", end);
  return limit.signal;
}
