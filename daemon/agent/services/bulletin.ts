import { NodeServices } from "../../../apis/generated/tend/v1alpha/services_pb.ts";
import { messageOf } from "../../../apis/problem.ts";
import { Notifier, pause } from "../../../apis/waiting.ts";
import type { Connection } from "../../../client/connection.ts";
import type { Log } from "../../log.ts";
import { KEYS, type AtlasNode, type Names } from "../../services/entries.ts";
import { parseRecord } from "../../state/records.ts";
import { Chore } from "../chore.ts";
import { keep, readKept } from "../shelf.ts";

const FOLLOW_PAUSE_MS = 200;
const SAVE_DELAY_MS = 100;
const IDLE_CHECK_MS = 3_600_000;
const NO_NAMES: Names = { zones: [], apexes: [], domains: [], ports: { ingress: [], dns: [] } };

/** What this node has last heard of Zones, Domains and Services. It serves from this while cut off. */
export class Bulletin {
  readonly changed = new Notifier();
  readonly entries: Map<string, string>;
  /** Whether this daemon has heard from the cluster, rather than only from its disk. */
  isFresh = false;
  nodes = new Map<string, AtlasNode>();
  names = NO_NAMES;
  private readonly listeners = new Set<(keys: string[]) => void>();
  private readonly connection: Connection;
  private readonly path: string;
  private readonly log: Log;
  private isCalledFor: boolean;
  private isSaved = true;

  constructor(path: string, connection: Connection, log: Log) {
    const kept = readKept<[string, string][]>(path);
    this.path = path;
    this.connection = connection;
    this.log = log;
    this.entries = new Map(kept);
    this.isCalledFor = kept !== undefined;
    this.parse([...this.entries.keys()]);
  }

  /** From then on it follows for good, so that it also hears of the last Service's end. */
  callFor(): void {
    if (this.isCalledFor) return;
    this.isCalledFor = true;
    this.changed.notify();
  }

  /** The listener is told of all that are known at once, and then of those that change. */
  follow(listener: (keys: string[]) => void): void {
    this.listeners.add(listener);
    listener([...this.entries.keys()]);
  }

  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- it names the cast
  read<Entry>(key: string): Entry | undefined {
    const text = this.entries.get(key);
    return text === undefined ? undefined : parseRecord<Entry>(text);
  }

  async run(signal: AbortSignal): Promise<void> {
    const work = (): Promise<undefined> => pause(SAVE_DELAY_MS, signal).then(() => this.save());
    const saving = new Chore({ purpose: "save what it knows of Services", work, log: this.log });
    this.changed.subscribe(saving.wake);
    await Promise.all([saving.run(signal), this.listen(signal)]);
    await Promise.allSettled([this.save()]);
  }

  private async listen(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      if (!(await this.changed.until(() => this.isCalledFor, IDLE_CHECK_MS, signal))) continue;
      try {
        const stream = this.connection.stream(NodeServices.method.follow, () => ({}), { signal });
        for await (const { isWhole, entries } of stream) this.take(entries, isWhole);
      } catch (error) {
        this.log.debug({ reason: messageOf(error) }, "not following Services");
      }
      await pause(FOLLOW_PAUSE_MS, signal);
    }
  }

  private take(news: Record<string, string>, isWhole: boolean): void {
    const gone = isWhole ? Array.from(this.entries.keys(), (key) => [key, ""] as const) : [];
    const all = new Map([...gone, ...Object.entries(news)]);
    const changes = [...all].filter(([key, text]) => text !== (this.entries.get(key) ?? ""));
    for (const [key, text] of changes) {
      if (text === "") this.entries.delete(key);
      else this.entries.set(key, text);
    }
    const keys = changes.map(([key]) => key);
    this.isFresh = true;
    this.isSaved &&= keys.every(isPosting);
    this.parse(keys);
    for (const listener of this.listeners) listener(keys);
    this.changed.notify();
  }

  private parse(keys: string[]): void {
    if (keys.includes(KEYS.names)) this.names = this.read<Names>(KEYS.names) ?? NO_NAMES;
    if (!keys.includes(KEYS.nodes)) return;
    this.nodes = new Map(Object.entries(this.read<Record<string, AtlasNode>>(KEYS.nodes) ?? {}));
  }

  /** Each instance keeps its own assignment. */
  private async save(): Promise<undefined> {
    if (this.isSaved) return;
    this.isSaved = true;
    const entries = [...this.entries].filter(([key]) => !isPosting(key));
    await keep(this.path, entries).catch((error: unknown) => {
      this.isSaved = false;
      throw error;
    });
  }
}

function isPosting(key: string): boolean {
  return key.startsWith(KEYS.posting);
}
