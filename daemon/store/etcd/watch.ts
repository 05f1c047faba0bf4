import type { IWatchResponse } from "etcd3";
import { messageOf, Problem } from "../../../apis/problem.ts";
import { pause } from "../../../apis/waiting.ts";
import type { Log } from "../../log.ts";
import { historyCompacted } from "../problems.ts";
import type { Batch } from "../store.ts";
import type { Cluster } from "./cluster.ts";
import type { Endpoint } from "./endpoint.ts";
import { isPassing, refusal, says } from "./failures.ts";
import type { Keyspace } from "./keyspace.ts";

const PROBE_INTERVAL_MS = 500;
const SILENT_PROBES = 4;
const MAX_SILENT_PROBES = 64;
const RETRY_PAUSE_MS = 100;

export interface WatchOptions {
  cluster: Cluster;
  keys: Keyspace;
  log: Log;
  prefix: string;
  afterRevision: number;
  signal: AbortSignal;
}

/** One watch, carried from member to member for as long as it is wanted. */
export class Watch {
  private readonly options: WatchOptions;
  /** Of the last event. A header's revision may be ahead of events that are yet to be sent. */
  private revision: number;
  private silentProbesAllowed = SILENT_PROBES;

  constructor(options: WatchOptions) {
    this.options = options;
    this.revision = options.afterRevision;
  }

  async *batches(): AsyncIterable<Batch> {
    const { cluster, log, signal } = this.options;
    let endpoint = cluster.choose();

    while (this.isWanted()) {
      try {
        for await (const response of this.responsesFrom(endpoint)) {
          for (const batch of this.batchesIn(response)) {
            if (!this.isWanted()) return;
            this.revision = batch.revision;
            yield batch;
          }
        }
      } catch (error) {
        if (!this.isWanted()) return;
        if (error instanceof Problem) throw error;
        if (!isPassing(error)) throw refusal(error);
        log.debug({ endpoint: endpoint.url, reason: messageOf(error) }, "a watch moves on");
      }
      await pause(RETRY_PAUSE_MS, signal);
      endpoint = cluster.choose(endpoint);
    }
  }

  private isWanted(): boolean {
    return !this.options.signal.aborted && !this.options.cluster.closed.aborted;
  }

  /** Fails when the member falls silent, as a frozen one does. */
  private async *responsesFrom(endpoint: Endpoint): AsyncIterable<IWatchResponse> {
    const { cluster, keys, prefix, signal } = this.options;
    const attempt = new AbortController();
    const leave = (): void => attempt.abort();
    const stream = endpoint.open("watch", attempt.signal);
    for (const end of [signal, cluster.closed]) end.addEventListener("abort", leave);

    // Silence is counted in probes, not time, so a stall of this process is not taken for it.
    let silentProbes = 0;
    let isListening = true;
    let isAwaitingBacklog = false;
    const prober = setInterval(() => {
      if (!isListening) return;
      if (++silentProbes <= this.silentProbesAllowed) {
        stream.write({ progress_request: {} });
        return;
      }
      // A huge backlog is silent until all of it has come, so the next try gets longer.
      if (isAwaitingBacklog)
        this.silentProbesAllowed = Math.min(silentProbes * 2, MAX_SILENT_PROBES);
      leave();
    }, PROBE_INTERVAL_MS).unref();

    try {
      // Starting one revision early makes etcd report every compaction that could hide an event:
      // some versions drop, unsaid, the deletions made at exactly the compacted revision.
      const start_revision = Math.max(this.revision, 1);
      stream.write({ create_request: { ...keys.range(prefix), start_revision } });
      for await (const response of stream) {
        silentProbes = 0;
        isAwaitingBacklog = response.created;
        if (!response.created) this.silentProbesAllowed = SILENT_PROBES;
        isListening = false;
        yield response;
        isListening = true;
      }
    } finally {
      clearInterval(prober);
      for (const end of [signal, cluster.closed]) end.removeEventListener("abort", leave);
      leave();
    }
  }

  /** etcd never splits a revision between responses. */
  private batchesIn(response: IWatchResponse): Batch[] {
    if (Number(response.compact_revision) > 0) throw historyCompacted(this.revision);
    if (response.canceled) {
      const reason = new Error(`the watch was cancelled: ${response.cancel_reason}`);
      throw says(reason, "permission denied") ? refusal(reason) : reason;
    }

    const batches: Batch[] = [];
    for (const { type, kv } of response.events) {
      const entry = this.options.keys.entryOf(kv);
      if (entry.modRevision <= this.revision) continue;
      const change = { key: entry.key, entry: type === "Put" ? entry : undefined };
      const last = batches.at(-1);
      if (last?.revision === entry.modRevision) last.changes.push(change);
      else batches.push({ revision: entry.modRevision, changes: [change] });
    }
    return batches;
  }
}
