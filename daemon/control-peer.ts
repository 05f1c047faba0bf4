import { joinHostPort } from "../apis/address.ts";
import { Node } from "../apis/kinds/node.ts";
import { AuditLog } from "./access/audit.ts";
import { Gate } from "./access/gate.ts";
import { EngineThread } from "./agent/engine-thread.ts";
import { agentRoutes } from "./api/agent-routes.ts";
import { automationRoutes } from "./api/automation-routes.ts";
import { catalogRoutes } from "./api/catalog-routes.ts";
import { clusterRoutes } from "./api/cluster-routes.ts";
import { coordinationRoutes } from "./api/coordination-routes.ts";
import { delegationRoutes } from "./api/delegation-routes.ts";
import { driftRoutes } from "./api/drift-routes.ts";
import { environmentRoutes } from "./api/environment-routes.ts";
import { functionRoutes } from "./api/function-routes.ts";
import { healthRoutes } from "./api/health-routes.ts";
import { keyRoutes } from "./api/key-routes.ts";
import { LocalCalls } from "./api/local-calls.ts";
import { networkRoutes } from "./api/network-routes.ts";
import { newsRoutes } from "./api/news-routes.ts";
import { objectRoutes } from "./api/object-routes.ts";
import { operationRoutes } from "./api/operation-routes.ts";
import { questionRoutes } from "./api/question-routes.ts";
import { repositoryRoutes } from "./api/repository-routes.ts";
import { logRoutes, runRoutes } from "./api/run-routes.ts";
import { secretRoutes } from "./api/secret-routes.ts";
import { serveApi } from "./api/server.ts";
import { serviceRoutes } from "./api/service-routes.ts";
import { tofuRoutes } from "./api/tofu-routes.ts";
import { userRoutes } from "./api/user-routes.ts";
import { standWhileControl } from "./candidacy.ts";
import { Cabinet } from "./catalog/cabinet.ts";
import { Leadership } from "./controllers/controller.ts";
import { lead } from "./controllers/index.ts";
import { dashboardHook } from "./dashboard/hook.ts";
import { Remotes } from "./git/remotes.ts";
import { repositoryHook } from "./git/webhook.ts";
import { eventHook } from "./events/hook.ts";
import type { Gossip } from "./gossip/index.ts";
import type { Home } from "./home/home.ts";
import { markAsVoter, openStore } from "./home/store.ts";
import { healthHook } from "./http/health.ts";
import { serveHttp } from "./http/server.ts";
import { Invites } from "./identity/invites.ts";
import { KeyHolder } from "./identity/key-holder.ts";
import { Registrar } from "./identity/registrar.ts";
import { Sealer } from "./identity/sealing.ts";
import type { Log } from "./log.ts";
import { Metrics } from "./metrics/metrics.ts";
import { Intake } from "./objects/intake.ts";
import type { PeerParts } from "./peer-parts.ts";
import { restApi } from "./rest/app.ts";
import { Noticeboard } from "./runs/noticeboard.ts";
import { ProgressHub } from "./runs/progress.ts";
import { Questions } from "./runs/questions.ts";
import { SecretStore } from "./secrets/secret-store.ts";
import { ONLY } from "./state/cache.ts";
import { LEADER_KEY } from "./state/records.ts";
import { plantSeed, SEED_FILE } from "./state/seed.ts";
import { State } from "./state/state.ts";
import { specIn } from "./state/world.ts";
import { Writer } from "./state/writer.ts";

/** A leader that dies is replaced after this long, plus etcd's own election if it led that too. */
const LEADER_LEASE_SECONDS = 3;

export interface ControlPeer {
  isWell(): boolean;
  /** Resolves when the signal has fired and all is closed; rejects if the peer cannot go on. */
  ended: Promise<void>;
}

/** Starts what only control peers have: the store, the API, and a part in the election. */
export async function startControlPeer(
  home: Home,
  gossip: Gossip,
  signal: AbortSignal,
  log: Log,
): Promise<ControlPeer> {
  const { name } = home.settings;
  const store = await openStore(home, signal, log);
  const state = new State(store);
  const checker = new EngineThread(home.engineSettings);
  const sifter = new EngineThread(home.engineSettings);
  const writer = new Writer(state);
  const cabinet = new Cabinet(state.cache);
  const hub = new ProgressHub(name, home.credentials);
  const noticeboard = new Noticeboard(state);
  const questions = new Questions(name, home.credentials, state, noticeboard);
  const keyHolder = new KeyHolder(home, state);
  const sealer = new Sealer(keyHolder.current);
  const secrets = new SecretStore(state, keyHolder.current);
  const remotes = new Remotes(home.path("git"), state, secrets, signal);
  const intake = new Intake(state, checker, remotes, secrets);
  const peer: PeerParts = {
    home,
    log,
    writer,
    secrets,
    remotes,
    intake,
    sifter,
    questions,
    keys: keyHolder,
  };
  const audit = new AuditLog(store, log);
  const gate = new Gate(state, audit);
  const registrar = new Registrar(home, state, keyHolder.current);
  const metrics = new Metrics({ name, state, gossip, gate });
  const routes = [
    ...objectRoutes(state, peer),
    ...runRoutes(state, hub),
    ...automationRoutes(state, writer),
    ...logRoutes(state, questions),
    ...agentRoutes(state, hub, noticeboard, secrets),
    ...secretRoutes(state, peer),
    ...coordinationRoutes(state, sealer),
    ...delegationRoutes(state, sealer),
    ...tofuRoutes(state, sealer),
    ...questionRoutes(state, questions, checker),
    ...driftRoutes(state, questions),
    ...newsRoutes(state),
    ...networkRoutes(state, gossip),
    ...serviceRoutes(state, gossip, peer),
    ...functionRoutes(state, gossip, peer),
    ...environmentRoutes(state, writer),
    ...catalogRoutes(state, cabinet),
    ...repositoryRoutes(state, gossip, peer),
    ...clusterRoutes(name, state, gossip, new Invites(state, peer, registrar)),
    ...userRoutes(state, peer, audit),
    ...keyRoutes(state, peer, registrar),
    ...operationRoutes({ state, peer, gossip, questions }),
  ];
  const calls = new LocalCalls({ routes, gate, log, onCall: metrics.countCall });
  const hooks = [
    restApi(state, calls, log),
    healthHook(state),
    dashboardHook(state, peer),
    metrics.hook(),
    repositoryHook(state, peer),
    eventHook(state, peer),
  ];
  keepRoster(state, gossip);
  keyHolder.follow(log);
  state.cache.cluster.subscribe((id) => id === ONLY && markAsVoter(home));

  const stops: (() => void)[] = [];
  const close = async (): Promise<void> => {
    for (const stop of stops) stop();
    await Promise.all([checker.close(), sifter.close(), store.close()]);
  };
  try {
    const all = [...routes, ...healthRoutes(state, routes)];
    stops.push(await serveApi({ home, routes: all, gate, state, log, onCall: metrics.countCall }));
    stops.push(await serveHttp(home, hooks, gate, log));
  } catch (error) {
    await close();
    throw error;
  }

  const run = async (): Promise<void> => {
    const background = Promise.all([
      cabinet.keepUp(signal),
      state.run(signal, log),
      gate.watchExpiry(signal),
      plantSeed(state, home.path(SEED_FILE), signal),
    ]);
    const election = state.checkFormat(signal).then(() =>
      standWhileControl(state, gossip, {
        store,
        name,
        key: LEADER_KEY,
        ttlSeconds: LEADER_LEASE_SECONDS,
        signal,
        log,
        lead: (term) => lead(new Leadership(peer, state, gossip, term, calls), log),
      }),
    );
    try {
      // Only the election is waited for: the leader resigns, and the rest ends with the store.
      await Promise.race([election, background.then(() => election)]);
    } finally {
      await close();
    }
  };
  return { isWell: () => state.isWell, ended: run() };
}

/** Tells gossip which nodes should be there, so that one which never comes back is found dead. */
function keepRoster(state: State, gossip: Gossip): void {
  const { nodes } = state.cache;
  nodes.subscribe((name) => {
    const node = state.world.find(Node, "", name);
    if (!node) return gossip.forget(name);
    const { address, port } = specIn(Node, node);
    gossip.introduce([{ name, address: joinHostPort(address, port) }]);
  });
}
