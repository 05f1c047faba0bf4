import { existsSync } from "node:fs";
import { writePrivateFile } from "../../apis/private-file.ts";
import { Problem } from "../../apis/problem.ts";
import { etcdCacheFolder } from "../installation.ts";
import type { Log } from "../log.ts";
import type { Member, MemberOptions } from "../store/etcd/member.ts";
import type { Store } from "../store/store.ts";
import type { Home } from "./home.ts";
import { etcdUrls, type StoreSettings } from "./settings.ts";

/** Present once this peer's member has been a voter. */
export const VOTER_MARK = "etcd.voter";

/** Opens a control peer's store, after starting its etcd member if it has one. */
export async function openStore(home: Home, signal: AbortSignal, log: Log): Promise<Store> {
  const { store: settings = { backend: "embedded" }, cluster } = home.settings;
  // Each back end is loaded only by the peers that use it.
  if (settings.backend === "embedded") {
    const { openEmbeddedStore } = await import("../store/embedded-store.ts");
    return openEmbeddedStore(home.path("store"));
  }

  const isOwn = settings.backend === "etcd";
  const member = isOwn ? await startMember(home, settings, signal, log) : undefined;
  const own = isOwn ? [etcdUrls(home.settings).clientUrl] : [];
  const { openEtcdStore } = await import("../store/etcd/etcd-store.ts");
  const store = openEtcdStore({
    endpoints: [...new Set([...own, ...settings.endpoints])],
    credentials: home.storeCredentials,
    prefix: `/tend/${cluster}/`,
    discover: isOwn,
    log,
  });
  const closing = new AbortController();
  const { MemberCare } = await import("../store/etcd/member-care.ts");
  const credentials = home.memberCredentials;
  const caring =
    member && new MemberCare({ ...member, store, credentials, log }).run(closing.signal);
  return {
    ...store,
    // An outside etcd's history is its owner's, who may have other uses for it.
    compact: (revision) => (isOwn ? store.compact(revision) : Promise.resolve()),
    close: async () => {
      closing.abort();
      await store.close();
      await caring;
      await member?.stop();
    },
  };
}

export async function requireEtcd(binFolder: string): Promise<string> {
  const { findEtcd } = await import("../store/etcd/binary.ts");
  const binary = findEtcd(etcdCacheFolder(binFolder));
  if (binary !== undefined) return binary;
  throw new Problem({
    code: "Environment",
    message: "a control peer needs etcd 3.4 or later, and none was found",
    remedy: "Put etcd on PATH, or set TEND_ETCD to the program.",
  });
}

async function startMember(
  home: Home,
  { endpoints, founders, electionMs, token }: Extract<StoreSettings, { backend: "etcd" }>,
  signal: AbortSignal,
  log: Log,
): Promise<Member & { clientUrl: string; restart: () => Promise<void> }> {
  const { name, listen } = home.settings;
  const urls = etcdUrls(home.settings);
  const binary = await requireEtcd(home.path("bin"));
  const hasData = existsSync(home.path("etcd", "member", "wal"));
  const isVoter = existsSync(home.path(VOTER_MARK));
  if (isVoter && !hasData) {
    throw new Problem({
      code: "Refused",
      message: `this peer's etcd data is missing from ${home.path("etcd")}`,
      remedy:
        'Put it back, or take its vote with "tend node demote" and let it back in with "tend invite --node". ' +
        "A voter that starts empty could undo acknowledged writes.",
    });
  }

  const membership = { endpoints, credentials: home.storeCredentials, ...urls, name, log, signal };
  const { joinAsLearner, promoteWhenCaughtUp } = await import("../store/etcd/membership.ts");
  const isJoining = !founders && !isVoter;
  const joined = isJoining && !hasData ? await joinAsLearner(membership) : undefined;
  const { caFile, identityFile } = home.memberCredentials;
  const { superviseMember } = await import("../store/etcd/member.ts");
  const options: MemberOptions = {
    binary,
    name,
    ...urls,
    listenHost: listen,
    log,
    dataFolder: home.path("etcd"),
    tls: { caFile, certFile: identityFile, keyFile: identityFile },
    initialCluster: founders ?? joined ?? [{ name, peerUrl: urls.peerUrl }],
    isNew: founders !== undefined,
    clusterToken: token,
    timing: { heartbeatMs: electionMs / 10, electionMs },
  };
  let member = await superviseMember(options);

  try {
    if (isJoining) await promoteWhenCaughtUp(membership);
  } catch (error) {
    await member.stop();
    throw error;
  }
  return {
    clientUrl: urls.clientUrl,
    stop: () => member.stop(),
    restart: async () => {
      await member.stop();
      member = await superviseMember(options);
    },
  };
}

/** Called once the store has answered, by when this peer's member has its data. */
export function markAsVoter(home: Home): void {
  const hasData = existsSync(home.path("etcd", "member", "wal"));
  if (hasData && !existsSync(home.path(VOTER_MARK))) writePrivateFile(home.path(VOTER_MARK), "");
}
