import { LRUCache } from "lru-cache";
import { joinHostPort } from "../../apis/address.ts";
import { Peers, type ProgressReport } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import type { Credentials } from "../../apis/identity.ts";
import { MiB } from "../../apis/limits.ts";
import { Notifier, pause } from "../../apis/waiting.ts";
import type { ControlPeer } from "../state/world.ts";
import { ChannelPool } from "./channel-pool.ts";

/** Runs that are over sooner than this are not worth a connection to the other peers. */
const RELAY_AFTER_MS = 500;
const IDLE_CHECK_MS = 60_000;
/** From all the nodes of one job together. */
const REPORTS_PER_SECOND = 50;
/** Roughly, without the name of its step. */
const REPORT_BYTES = 256;

export function progressWaitMs(nodes: number): number {
  return (1000 * nodes) / REPORTS_PER_SECOND;
}

type Listener = (report: ProgressReport) => void;

/** Carries live progress from the peer that a node talks to, to the peer that a CLI talks to. */
export class ProgressHub {
  private readonly listeners = new Map<string, Set<Listener>>();
  /** A node in a long step says nothing new, so a listener that comes late needs its last report. */
  private readonly lastReports = new LRUCache<string, ProgressReport>({
    maxSize: 4 * MiB,
    sizeCalculation: ({ step }) => REPORT_BYTES + step.length,
  });
  private readonly self: string;
  private readonly peers: ChannelPool;

  constructor(self: string, credentials: Credentials) {
    this.self = self;
    this.peers = new ChannelPool(credentials);
  }

  publish(report: ProgressReport): void {
    this.lastReports.set(`${report.job}/${report.node}`, report);
    for (const listener of this.listeners.get(report.job) ?? []) listener(report);
  }

  forget(job: string, node: string): void {
    this.lastReports.delete(`${job}/${node}`);
  }

  /** Yields what is published on this peer. A slow reader gets only each node's latest. */
  async *local(job: string, signal: AbortSignal): AsyncGenerator<ProgressReport> {
    const latest = new Map<string, ProgressReport>();
    const arrived = new Notifier();
    this.listen(job, signal, (report) => {
      latest.set(report.node, report);
      arrived.notify();
    });
    while (!signal.aborted) {
      await arrived.until(() => latest.size > 0, IDLE_CHECK_MS, signal);
      const reports = [...latest.values()];
      latest.clear();
      yield* reports;
    }
  }

  /** Hears of a job's progress on any peer, as best it can, until the signal fires. */
  everywhere(job: string, peers: ControlPeer[], signal: AbortSignal, listener: Listener): void {
    this.listen(job, signal, listener);
    for (const peer of peers.filter(({ name }) => name !== this.self)) {
      // Progress is a courtesy: the results come through the store whatever happens here.
      this.relay(peer, job, signal, listener).catch(() => undefined);
    }
  }

  private async relay(
    { spec }: ControlPeer,
    job: string,
    signal: AbortSignal,
    listener: Listener,
  ): Promise<void> {
    await pause(RELAY_AFTER_MS, signal);
    if (signal.aborted) return;
    await this.peers.use(joinHostPort(spec.address, spec.port), signal, async (channel) => {
      for await (const report of channel.stream(Peers.method.relayProgress, { job }, signal)) {
        listener(report);
      }
    });
  }

  private listen(job: string, signal: AbortSignal, listener: Listener): void {
    if (signal.aborted) return;
    const listeners = this.listeners.get(job) ?? new Set();
    this.listeners.set(job, listeners.add(listener));
    signal.addEventListener("abort", () => {
      listeners.delete(listener);
      if (listeners.size === 0) this.listeners.delete(job);
    });
    for (const report of this.lastReports.values()) if (report.job === job) listener(report);
  }
}
