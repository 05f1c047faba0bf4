import { join } from "node:path";
import { Agents, type Notice } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Config, type Settings } from "../../apis/kinds/config.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { pause } from "../../apis/waiting.ts";
import { Connection } from "../../client/connection.ts";
import { rememberedPeers } from "../../client/remembered-peers.ts";
import { recordsFolder } from "../../engine/journal/folder.ts";
import type { Gossip } from "../gossip/index.ts";
import type { Home } from "../home/home.ts";
import type { Log } from "../log.ts";
import { HeldInputs } from "../runs/shared-inputs.ts";
import { Answerer } from "./answering.ts";
import { Attachment } from "./attachment.ts";
import { Beacons } from "./beacons/beacons.ts";
import { ComputedWatcher } from "./computed-watch.ts";
import { ContentFolder } from "./content-folder.ts";
import type { ThreadSettings } from "./engine-messages.ts";
import { EngineThread, type FetchFacts } from "./engine-thread.ts";
import { Floor } from "./floor.ts";
import { GuestLane } from "./guest-lane.ts";
import { Herald } from "./herald.ts";
import { Lane } from "./lane.ts";
import { Networks } from "./network/networks.ts";
import { Provisioner } from "./provisioner.ts";
import { Renewer } from "./renewer.ts";
import { SelfDescription, type Description } from "./self-description.ts";
import { Serving } from "./services/serving.ts";
import { Spokesman } from "./spokesman.ts";
import { Standing } from "./standing.ts";
import { Steward } from "./steward.ts";
import { Stragglers } from "./stragglers.ts";
import { ThreadPool } from "./thread-pool.ts";

/** How long a stopping daemon has to report a run that has just ended. */
const LAST_REPORT_MS = 2000;
/** How long an outage may hold up a step that reads another node's facts. */
const FACTS_PATIENCE_MS = 60_000;
const PRELOAD_TIMEOUT_MS = 900_000;
const WATCH_THREADS = 4;
/** So many of a node's Beacons may hang before the others have to wait. */
const BEACON_THREADS = 16;
/** So many scheduled runs may be in the background. One more holds up the rest. */
const BACKGROUND_THREADS = 8;

export interface AgentOptions {
  home: Home;
  log: Log;
  gossip: Gossip;
  onSettings: (settings: Settings) => void;
}

/** Every node's link to the cluster: it hears of jobs from any control peer, and does them. */
export class Agent {
  private readonly options: AgentOptions;
  private readonly connection: Connection;
  private readonly attachment: Attachment;
  private readonly lanes: { lane: Lane; isForPlans: boolean }[];
  private readonly guests: { ofRuns: GuestLane; ofPlans: GuestLane };
  /** Each starts only when it is needed. */
  private readonly threads: EngineThread[] = [];
  private readonly watcher: ComputedWatcher;
  private readonly steward: Steward;
  private readonly herald: Herald;
  private readonly beacons: Beacons;
  private readonly networks: Networks;
  private readonly serving: Serving;
  private readonly standing: Standing;
  /** The threads that change the host, whose step in flight may end when the daemon stops. */
  private readonly runners: EngineThread[];
  private readonly answerer: Answerer;
  private readonly description: SelfDescription;
  private readonly renewer: Renewer;
  private config: string | undefined;
  private settings = Config.spec.parse(new Map());

  constructor(options: AgentOptions) {
    const { home, log } = options;
    const endpoints = home.settings.peers.map(({ address }) => address);
    const connection = new Connection({
      ...rememberedPeers(
        home.path("peers"),
        home.isControl ? [home.endpoint, ...endpoints] : endpoints,
      ),
      credentials: home.credentials,
    });
    const contents = new ContentFolder(home.engineSettings.contentFolder);

    const newThread = (): EngineThread => this.newThread(home.engineSettings);
    const fetchFactsFor =
      (job: string): FetchFacts =>
      async (node, name) =>
        (await connection.call(Agents.method.readFacts, { job, node, name }, FACTS_PATIENCE_MS))
          .facts;
    this.standing = new Standing(join(home.engineSettings.stateFolder, "standing.json"));
    const spokesman = new Spokesman(connection, this.standing);
    const inquiries = { fetchFacts: fetchFactsFor(""), spokesman, log };

    this.options = options;
    this.connection = connection;
    this.attachment = new Attachment(connection, log);
    this.description = new SelfDescription(connection, home.credentials, log);
    this.renewer = new Renewer({
      home,
      connection,
      log,
      onRenewed: () => this.description.update(),
    });
    this.watcher = new ComputedWatcher({
      ...inquiries,
      folder: home.path("watches"),
      connection,
      pool: new ThreadPool(Array.from({ length: WATCH_THREADS }, newThread)),
    });
    this.herald = new Herald({ folder: home.path("outbox"), connection, log });
    this.beacons = new Beacons({
      ...inquiries,
      ask: spokesman.inquire,
      folder: home.path("beacons"),
      connection,
      pool: new ThreadPool(Array.from({ length: BEACON_THREADS }, newThread)),
      lookoutThread: newThread(),
      herald: this.herald,
    });
    const provisionerIn = (stateFolder: string, stepTimeoutMs?: number): Provisioner =>
      new Provisioner(this.newThread({ ...home.engineSettings, stateFolder }), stepTimeoutMs);
    this.networks = new Networks({
      node: home.settings.name,
      address: home.settings.address,
      folder: home.path("networks"),
      connection,
      gossip: options.gossip,
      provisioner: provisionerIn(home.path("provisioned")),
      herald: this.herald,
      sweepMs: () => this.settings.drift.every,
      log,
    });
    this.serving = new Serving({
      ...options,
      connection,
      networks: this.networks,
      provisioners: {
        instances: provisionerIn(home.path("services", "running")),
        preloading: provisionerIn(home.path("services", "preloading"), PRELOAD_TIMEOUT_MS),
      },
    });
    this.steward = new Steward({
      watchers: this.beacons,
      spokesman,
      thread: newThread(),
      recordsFolder: recordsFolder(home.engineSettings.stateFolder),
      herald: this.herald,
      onDepartures: (taskBooks) =>
        this.lanes.find(({ isForPlans }) => !isForPlans)?.lane.offerDepartures(taskBooks),
      log,
    });
    this.steward.order({ paused: this.standing.pausedTaskBooks });
    const floor = new Floor();
    this.answerer = new Answerer({
      ...inquiries,
      connection: this.connection,
      steward: this.steward,
      floor,
      serving: this.serving,
      home,
      factsThread: newThread(),
      inquiryThread: newThread(),
    });
    const shared = {
      connection,
      contents,
      heldInputs: new HeldInputs(),
      watcher: this.watcher,
      watchers: this.beacons,
      steward: this.steward,
      herald: this.herald,
      spokesman,
      stateFolder: home.engineSettings.stateFolder,
      stragglers: new Stragglers(join(home.engineSettings.stateFolder, "commands")),
      floor,
      fetchFactsFor,
      describe: () => this.description.update(),
      log,
    };
    const runners = Array.from({ length: BACKGROUND_THREADS + 1 }, newThread);
    const guestRunner = newThread();
    this.runners = [...runners, guestRunner];
    this.guests = {
      ofRuns: new GuestLane({ ...shared, engine: guestRunner }),
      ofPlans: new GuestLane({
        connection,
        contents,
        log,
        floor: new Floor(),
        engine: newThread(),
      }),
    };
    this.lanes = [false, true].map((isForPlans) => ({
      lane: new Lane({ ...shared, engines: isForPlans ? [newThread()] : runners }),
      isForPlans,
    }));
  }

  get isWell(): boolean {
    return this.attachment.isAttached;
  }

  get isIngressWell(): boolean | undefined {
    return this.serving.isIngressWell;
  }

  async run(signal: AbortSignal): Promise<void> {
    const working = Promise.all([
      ...this.lanes.map(({ lane }) => lane.run(signal)),
      ...Object.values(this.guests).map((lane) => lane.run(signal)),
      this.watcher.run(signal),
      this.steward.run(signal),
      this.herald.run(signal),
      this.renewer.run(signal),
      this.beacons.run(signal),
      this.networks.run(signal),
      this.serving.run(signal),
      this.description.keepFresh(signal),
    ]);
    await this.stayAttached(signal);

    await Promise.all(
      this.threads.map((thread) =>
        thread.close(this.runners.includes(thread) ? "suspend" : "abort"),
      ),
    );
    const grace = new AbortController();
    await Promise.race([working, pause(LAST_REPORT_MS, grace.signal)]);
    grace.abort();
    this.connection.close();
    await working;
  }

  private newThread(settings: ThreadSettings): EngineThread {
    const thread = new EngineThread(settings);
    this.threads.push(thread);
    return thread;
  }

  private async stayAttached(signal: AbortSignal): Promise<void> {
    const hello = (): Description => this.description.current();
    await this.attachment.keep(hello, signal, (notice, isFirst) => {
      this.beacons.heed(notice.beacons, { isFirst });
      this.serving.heed(notice.hasServices, { isFirst });
      this.heed(notice);
      this.answerer.heed(notice, signal);
    });
  }

  private heed(notice: Notice): void {
    const { controlPeers, config, jobs, taskBooks, pausedTaskBooks } = notice;
    this.standing.update(notice);
    this.steward.order({ assigned: taskBooks, paused: pausedTaskBooks });
    for (const { lane, isForPlans } of this.lanes) {
      lane.offer(jobs.filter(({ isPlan }) => isPlan === isForPlans));
    }
    this.guests.ofRuns.offer(notice.delegations.filter(({ isPlan }) => !isPlan));
    this.guests.ofPlans.offer(notice.delegations.filter(({ isPlan }) => isPlan));
    this.connection.learn(controlPeers.map(({ address }) => address));
    const { gossip } = this.options;
    gossip.introduce(controlPeers.filter(({ name }) => !gossip.member(name)));
    this.networks.heed(notice.hasNetworks);
    if (config !== this.config) this.configure(config);
    this.renewer.heed(notice, this.settings.keys.certificateLife);
  }

  private configure(config: string): void {
    this.config = config;
    const settings = Config.spec.safeParse(decodeMap(config));
    if (settings.success) {
      this.steward.order({ everyMs: settings.data.drift.every });
      this.settings = settings.data;
      this.options.onSettings(settings.data);
    } else this.options.log.warn({}, "the Config has settings that this version does not know");
  }
}
