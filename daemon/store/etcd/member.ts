import { spawn } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { joinHostPort } from "../../../apis/address.ts";
import { messageOf, Problem } from "../../../apis/problem.ts";
import { pause } from "../../../apis/waiting.ts";
import type { Log } from "../../log.ts";
import { etcdQuotaBytes } from "../quota.ts";
import { etcdEnvironment } from "./binary.ts";
import { MemberLog } from "./member-log.ts";
import { endOrphan } from "./orphan.ts";
import { hostOf } from "./url.ts";

const FIRST_BACKOFF_MS = 200;
const MAX_BACKOFF_MS = 10_000;
/** A member that ran this long was sound, and is restarted without delay. */
const STEADY_MS = 30_000;
/** A leader tries to hand over before it stops, which takes long when nobody can take over. */
const STOP_GRACE_MS = 2000;

export interface Peer {
  name: string;
  peerUrl: string;
}

export interface MemberOptions extends Peer {
  binary: string;
  /** etcd's own. The member's process id is kept beside it, in `FOLDER.pid`. */
  dataFolder: string;
  clientUrl: string;
  /** The local address to bind, if it is not the one in the URLs. */
  listenHost?: string;
  tls: { caFile: string; certFile: string; keyFile: string };
  /** This and the next two count only while the data folder is empty. */
  initialCluster: Peer[];
  isNew: boolean;
  clusterToken?: string;
  timing: { heartbeatMs: number; electionMs: number };
  log: Log;
}

export interface Member {
  stop(): Promise<void>;
}

/** Keeps one etcd member running. Resolves once it is started, as being ready takes a quorum. */
export async function superviseMember(given: MemberOptions): Promise<Member> {
  const options = { ...given, dataFolder: resolve(given.dataFolder) };
  mkdirSync(options.dataFolder, { recursive: true, mode: 0o700 });
  await endOrphan(pidFileOf(options), dataFlagOf(options), options.log);

  const stopping = new AbortController();
  const first = await start(options, stopping.signal);
  const supervision = restartUntilStopped(first, options, stopping.signal);
  return {
    async stop() {
      stopping.abort();
      await supervision;
    },
  };
}

interface Running {
  /** Resolves with the exit code or signal. */
  ended: Promise<string>;
}

async function restartUntilStopped(
  first: Running,
  options: MemberOptions,
  stopping: AbortSignal,
): Promise<void> {
  const isStopping = (): boolean => stopping.aborted;
  let { ended } = first;
  let backoffMs = FIRST_BACKOFF_MS;

  while (true) {
    const startedAt = performance.now();
    const reason = await ended;
    if (isStopping()) break;

    if (performance.now() - startedAt > STEADY_MS) backoffMs = FIRST_BACKOFF_MS;
    options.log.error({ reason, backoffMs }, "etcd has stopped, and will be started again");
    await pause(backoffMs, stopping);
    if (isStopping()) break;

    backoffMs = Math.min(backoffMs * 2, MAX_BACKOFF_MS);
    ended = start(options, stopping).then((running) => running.ended, messageOf);
  }
  rmSync(pidFileOf(options), { force: true });
}

async function start(options: MemberOptions, stopping: AbortSignal): Promise<Running> {
  // Not detached: a signal to the daemon's process group must reach its member too.
  const child = spawn(options.binary, flagsOf(options), {
    env: etcdEnvironment(),
    stdio: ["ignore", "ignore", "pipe"],
  });
  const stop = (): void => {
    child.kill("SIGTERM");
    setTimeout(() => child.kill("SIGKILL"), STOP_GRACE_MS).unref();
  };
  stopping.addEventListener("abort", stop);
  const ended = new Promise<string>((settle) => {
    child.once("close", (code, signal) => {
      stopping.removeEventListener("abort", stop);
      settle(signal ?? `exit code ${String(code)}`);
    });
  });

  try {
    await new Promise((started, failed) => child.once("spawn", started).on("error", failed));
    writeFileSync(pidFileOf(options), `${String(child.pid)}\n`);
  } catch (error) {
    if (child.pid !== undefined) child.kill("SIGKILL");
    throw new Problem({
      code: "Environment",
      message: `etcd could not be started: ${messageOf(error)}`,
      remedy: "Check the path named above, and this user's permissions.",
      cause: error,
    });
  }

  const memberLog = new MemberLog(options.log);
  createInterface({ input: child.stderr }).on("line", (line) => memberLog.pass(line));
  return { ended };
}

/** Only flags that etcd 3.4, 3.5 and 3.6 all take. */
function flagsOf(options: MemberOptions): string[] {
  const { name, clientUrl, peerUrl, tls, timing, initialCluster, isNew } = options;
  const peers = initialCluster.map((peer) => `${peer.name}=${peer.peerUrl}`);
  return [
    `--name=${name}`,
    dataFlagOf(options),
    `--listen-client-urls=${listenUrl(clientUrl, options.listenHost)}`,
    `--advertise-client-urls=${clientUrl}`,
    `--listen-peer-urls=${listenUrl(peerUrl, options.listenHost)}`,
    `--initial-advertise-peer-urls=${peerUrl}`,
    `--initial-cluster=${peers.join(",")}`,
    `--initial-cluster-state=${isNew ? "new" : "existing"}`,
    `--initial-cluster-token=${options.clusterToken ?? "tend"}`,
    `--quota-backend-bytes=${etcdQuotaBytes()}`,
    ...["--", "--peer-"].flatMap((port) => [
      `${port}client-cert-auth=true`,
      `${port}trusted-ca-file=${tls.caFile}`,
      `${port}cert-file=${tls.certFile}`,
      `${port}key-file=${tls.keyFile}`,
    ]),
    `--heartbeat-interval=${timing.heartbeatMs}`,
    `--election-timeout=${timing.electionMs}`,
    // A member that returns must not unseat a sound leader.
    "--pre-vote=true",
    // etcd holds this many writes in memory; before 3.6 the default is ten times as many.
    "--snapshot-count=10000",
    "--enable-grpc-gateway=false",
    "--logger=zap",
    "--log-outputs=stderr",
    "--log-level=warn",
  ];
}

/** etcd binds to addresses only, so a member known by a name listens on them all. */
function listenUrl(advertised: string, host = hostOf(advertised)): string {
  const bound = isIP(host) || host === "localhost" ? host : "0.0.0.0";
  return `https://${joinHostPort(bound, Number(new URL(advertised).port))}`;
}

function dataFlagOf({ dataFolder }: MemberOptions): string {
  return `--data-dir=${dataFolder}`;
}

function pidFileOf({ dataFolder }: MemberOptions): string {
  return `${dataFolder}.pid`;
}
