import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { Agents } from "../../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { messageOf } from "../../../apis/problem.ts";
import type { SecretView } from "../../../apis/secrets/view.ts";
import { Notifier, pause } from "../../../apis/waiting.ts";
import type { Connection } from "../../../client/connection.ts";
import type { Mend } from "../../../engine/beacons/findings.ts";
import type { Watchers } from "../../../engine/beacons/witness.ts";
import type { Postings } from "../../beacons/postings.ts";
import type { Log } from "../../log.ts";
import { parseRecord } from "../../state/records.ts";
import type { EngineThread } from "../engine-thread.ts";
import type { Herald } from "../herald.ts";
import { fetchSecrets, inputsWith } from "../secrets.ts";
import { Examiner, type ExaminerParts } from "./examiner.ts";
import { Lookout } from "./lookout.ts";
import { Reporter } from "./reporter.ts";
import { Sentry, type Kept, type Orders } from "./sentry.ts";
import { Shelf } from "./shelf.ts";

const NONE: Postings = { digest: "", postings: [], inputs: {} };
const POSTINGS = "postings";
const RETRY_PAUSE_MS = 1000;
const IDLE_CHECK_MS = 3_600_000;

export interface BeaconsParts extends ExaminerParts {
  folder: string;
  connection: Connection;
  lookoutThread: EngineThread;
  herald: Herald;
  log: Log;
}

/** Runs this node's Beacons, whether or not the cluster can be reached. */
export class Beacons implements Watchers {
  private readonly parts: BeaconsParts;
  private readonly shelves: { postings: Shelf<Postings>; memories: Shelf<Kept> };
  private readonly examiner: Examiner;
  private readonly lookout: Lookout;
  private readonly reporter: Reporter;
  /** By the Beacon's uuid. */
  private readonly sentries = new Map<string, Sentry>();
  private readonly duties = new Map<string, Promise<void>>();
  private readonly kept = new Map<string, Kept | undefined>();
  private readonly announced = new Notifier();
  private postings: Postings;
  /** By namespace. */
  private secrets = new Map<string, SecretView[]>();
  private isBehind = false;

  constructor(parts: BeaconsParts) {
    const { folder, connection, herald, log } = parts;
    this.parts = parts;
    this.shelves = {
      postings: new Shelf(folder, log),
      memories: new Shelf(join(folder, "memories"), log),
    };
    this.examiner = new Examiner(parts);
    this.reporter = new Reporter(connection, log);
    const onStir = (uuid: string): void => this.sentries.get(uuid)?.stir();
    this.lookout = new Lookout({ thread: parts.lookoutThread, onStir, log });

    this.postings = this.shelves.postings.read(POSTINGS) ?? NONE;
    for (const uuid of this.shelves.memories.names()) {
      const kept = this.shelves.memories.read(uuid);
      this.kept.set(uuid, kept);
      if (kept?.letter) void herald.resume(kept.letter);
    }
  }

  /** With each notice, which has the digest of this node's postings. */
  heed(digest: string, { isFirst }: { isFirst: boolean }): void {
    if (isFirst) this.reporter.repeat();
    this.isBehind ||= digest !== this.postings.digest;
    this.announced.notify();
  }

  willMend(paths: string[]): Promise<string[]> {
    const sentries = [...this.sentries.values()];
    const isWatched = (path: string): boolean =>
      sentries.filter(({ mends }) => mends.begin(path)).length > 0;
    return Promise.resolve(paths.filter(isWatched));
  }

  hasMended(mends: Mend[]): void {
    for (const sentry of this.sentries.values()) {
      if (mends.filter((mend) => sentry.mends.end(mend)).length > 0) sentry.stir();
    }
  }

  async run(signal: AbortSignal): Promise<void> {
    setMaxListeners(0, signal);
    const helping = Promise.all([this.lookout.run(signal), this.reporter.run(signal)]);
    // Secrets do not outlast a restart, and a Beacon that reads one should not break meanwhile.
    if (this.postings.withSecrets?.length) await this.fetch();
    await this.deploy(signal);
    while (!signal.aborted) {
      if (!(await this.announced.until(() => this.isBehind, IDLE_CHECK_MS, signal))) continue;
      if (await this.fetch()) await this.deploy(signal);
      else await pause(RETRY_PAUSE_MS, signal);
    }
    await Promise.all([helping, ...this.duties.values()]);
  }

  private async fetch(): Promise<boolean> {
    const { connection, log } = this.parts;
    // A notice that comes meanwhile may tell of postings later than those that are fetched.
    this.isBehind = false;
    try {
      const { postings } = await connection.call(Agents.method.fetchBeacons, {});
      const fetched = parseRecord<Postings>(postings);
      const secrets = new Map<string, SecretView[]>();
      for (const namespace of fetched.withSecrets ?? []) {
        secrets.set(namespace, await fetchSecrets(connection, namespace));
      }
      [this.postings, this.secrets] = [fetched, secrets];
    } catch (error) {
      log.debug({ reason: messageOf(error) }, "cannot fetch this node's Beacons");
      this.isBehind = true;
      return false;
    }
    await this.shelves.postings.write(POSTINGS, this.postings);
    return true;
  }

  private async deploy(signal: AbortSignal): Promise<void> {
    const { postings, inputs } = this.postings;
    const wanted = new Set(postings.map(({ uuid }) => uuid));
    this.examiner.forget();
    for (const [uuid, sentry] of this.sentries) {
      if (wanted.has(uuid)) continue;
      sentry.dismiss();
      this.sentries.delete(uuid);
      this.lookout.post(uuid, []);
    }
    for (const posting of postings) {
      const { namespace } = posting.beacon;
      const orders = {
        posting,
        inputs: inputsWith(inputs[namespace] ?? "", this.secrets.get(namespace)),
      };
      const sentry = this.sentries.get(posting.uuid);
      if (sentry) sentry.obey(orders);
      else this.enlist(orders, signal);
    }
    this.report();
    this.reporter.repeat();
    for (const uuid of this.kept.keys()) {
      if (!wanted.has(uuid)) await this.shelves.memories.write(uuid, undefined);
    }
    this.kept.clear();
  }

  private enlist(orders: Orders, signal: AbortSignal): void {
    const { uuid } = orders.posting;
    const sentry: Sentry = new Sentry(orders, this.kept.get(uuid)?.memory, {
      examiner: this.examiner,
      herald: this.parts.herald,
      shelf: this.shelves.memories,
      onChange: () => {
        if (this.sentries.get(uuid) !== sentry) return;
        this.lookout.post(uuid, sentry.posts);
        this.report();
      },
    });
    this.sentries.set(uuid, sentry);
    // If the Beacon was here a moment ago, its last sentry has yet to clear up.
    const duty = (this.duties.get(uuid) ?? Promise.resolve()).then(async () => {
      await sentry.run(signal);
      if (this.duties.get(uuid) === duty) this.duties.delete(uuid);
    });
    this.duties.set(uuid, duty);
  }

  private report(): void {
    const standings = [...this.sentries].flatMap(([uuid, { standing }]) =>
      standing ? [[uuid, standing] as const] : [],
    );
    this.reporter.update(Object.fromEntries(standings));
  }
}
