import { connect } from "node:tls";
import type { IMember } from "etcd3";
import type { Credentials } from "../../../apis/identity.ts";
import { hasCode, messageOf, Problem } from "../../../apis/problem.ts";
import { pause } from "../../../apis/waiting.ts";
import type { Log } from "../../log.ts";
import { Cluster } from "./cluster.ts";
import { says } from "./failures.ts";
import type { Peer } from "./member.ts";
import { hostOf } from "./url.ts";

const JOIN_TIMEOUT_MS = 90_000;
const PROMOTION_TIMEOUT_MS = 600_000;
const REMOVAL_TIMEOUT_MS = 30_000;
const ABANDONED_AFTER_MS = 15_000;
const PROBE_TIMEOUT_MS = 2000;
const RETRY_PAUSE_MS = 200;

/** What etcd says when the same change may succeed soon, or has just been made. */
const NOT_YET = [
  "unhealthy cluster",
  "not enough started members",
  "too many learner",
  "can only promote a learner",
  "Peer URLs already exists",
  "member ID already exist",
  "member not found",
];

export interface MembershipOptions {
  /** Client URLs of members that are already in the cluster. */
  endpoints: string[];
  credentials: Credentials;
  peerUrl: string;
  log: Log;
  signal: AbortSignal;
}

export interface JoinOptions extends MembershipOptions {
  name: string;
  /** How long another learner must be unreachable before its place is taken. */
  abandonedAfterMs?: number;
}

/**
 * Adds this member as a learner, unless it is there already, and returns the initial cluster to
 * start it with. A learner has no vote, so a join that fails leaves quorum as it was.
 */
export function joinAsLearner(options: JoinOptions): Promise<Peer[]> {
  const { name, peerUrl, credentials, log, abandonedAfterMs = ABANDONED_AFTER_MS } = options;
  const silentSince = new Map<string, number>();

  async function removeIfAbandoned(cluster: Cluster, learner: IMember): Promise<void> {
    if (await isListening(peerUrlOf(learner), credentials)) {
      silentSince.delete(learner.ID);
      return;
    }
    const since = silentSince.get(learner.ID) ?? performance.now();
    silentSince.set(learner.ID, since);
    if (performance.now() - since < abandonedAfterMs) return;

    log.warn({ peerUrl: peerUrlOf(learner) }, "removing a learner whose join was abandoned");
    await cluster.ask((endpoint, signal) =>
      endpoint.call("memberRemove", { ID: learner.ID }, signal),
    );
  }

  return keepTrying(options, "join the store", JOIN_TIMEOUT_MS, async (cluster) => {
    let members = await cluster.refreshMembers();
    refuseImpostor(members, options);

    if (!members.some((member) => member.peerURLs.includes(peerUrl))) {
      for (const learner of members.filter((member) => member.isLearner)) {
        await removeIfAbandoned(cluster, learner);
      }
      ({ members } = await cluster.ask((endpoint, signal) =>
        endpoint.call("memberAdd", { peerURLs: [peerUrl], isLearner: true }, signal),
      ));
      log.info({ peerUrl }, "joined the store as a learner");
    }
    return members.map((member) => ({
      // A member has no name until it first starts.
      name: member.peerURLs.includes(peerUrl) ? name : member.name || member.ID,
      peerUrl: peerUrlOf(member),
    }));
  });
}

/** Gives this member its vote once it has all the data. Does nothing if it has the vote. */
export function promoteWhenCaughtUp(options: MembershipOptions): Promise<void> {
  const { peerUrl, log } = options;
  return keepTrying(options, "become a voter", PROMOTION_TIMEOUT_MS, async (cluster) => {
    const members = await cluster.refreshMembers();
    const self = members.find((member) => member.peerURLs.includes(peerUrl));
    if (!self) {
      throw new Problem({
        code: "NotFound",
        message: `the store has no member at ${peerUrl}`,
        remedy: "Its join was abandoned or it was removed. Join again, with an empty data folder.",
      });
    }
    if (!self.isLearner) return;

    // While the log is short, etcd can take a learner that never started to be in sync.
    if (self.name === "") throw new NotYet("its etcd has not started");
    await cluster.ask((endpoint, signal) =>
      endpoint.call("memberPromote", { ID: self.ID }, signal),
    );
    log.info({ peerUrl }, "became a voter of the store");
  });
}

/** Takes the member at `peerUrl` out, voter or learner. Does nothing if there is none. */
export function removeMember(options: MembershipOptions): Promise<void> {
  const { peerUrl, log } = options;
  return keepTrying(options, "remove a member", REMOVAL_TIMEOUT_MS, async (cluster) => {
    const members = await cluster.refreshMembers();
    const leaver = members.find((member) => member.peerURLs.includes(peerUrl));
    if (!leaver) return;
    await cluster.ask((endpoint, signal) =>
      endpoint.call("memberRemove", { ID: leaver.ID }, signal),
    );
    log.info({ peerUrl }, "removed a member of the store");
  });
}

class NotYet extends Error {}

async function keepTrying<T>(
  options: MembershipOptions,
  goal: string,
  timeoutMs: number,
  step: (cluster: Cluster) => Promise<T>,
): Promise<T> {
  const { signal, log } = options;
  const cluster = new Cluster({ ...options, discover: true });
  const close = (): void => cluster.close();
  signal.addEventListener("abort", close);
  const deadline = performance.now() + timeoutMs;

  try {
    while (true) {
      signal.throwIfAborted();
      try {
        return await step(cluster);
      } catch (error) {
        signal.throwIfAborted();
        const mayPass = error instanceof NotYet || hasCode(error, "NoQuorum");
        if (!mayPass && !says(error, ...NOT_YET)) throw error;
        if (performance.now() > deadline) {
          throw new Problem({
            code: "Timeout",
            message: `this peer could not ${goal} in ${timeoutMs / 1000} s: ${messageOf(error)}`,
            remedy: "Check that all control peers are up and reach each other, then try again.",
            cause: error,
          });
        }
        log.debug({ reason: messageOf(error) }, `waiting to ${goal}`);
      }
      await pause(RETRY_PAUSE_MS, signal);
    }
  } finally {
    signal.removeEventListener("abort", close);
    close();
  }
}

function refuseImpostor(members: IMember[], { name, peerUrl }: Peer): void {
  const rival = members.find((member) =>
    member.peerURLs.includes(peerUrl)
      ? member.name !== "" && member.name !== name
      : member.name === name && !member.isLearner,
  );
  if (!rival) return;
  throw new Problem({
    code: "AlreadyExists",
    message: `the store already has the member ${rival.name} at ${peerUrlOf(rival)}`,
    remedy: "Join with another name and address, or remove that member first.",
  });
}

function peerUrlOf(member: IMember): string {
  return member.peerURLs[0] ?? "";
}

/** A learner that is still loading data has only its peer port. A frozen one does no handshake. */
function isListening(peerUrl: string, { ca, cert, key }: Credentials): Promise<boolean> {
  const address = { host: hostOf(peerUrl), port: Number(new URL(peerUrl).port) };
  return new Promise((resolve) => {
    const socket = connect({ ...address, ca, cert, key, timeout: PROBE_TIMEOUT_MS });
    const settle = (answered: boolean): void => {
      socket.destroy();
      resolve(answered);
    };
    socket.on("secureConnect", () => settle(true));
    socket.on("timeout", () => settle(false));
    socket.on("error", () => settle(false));
  });
}
