// The leader's watch on status endpoints. It keeps only the latest verdict on each, in memory.
import type { StatusEndpoint } from "../../../apis/kinds/status-endpoint.ts";
import { messageOf } from "../../../apis/problem.ts";
import { pause, withinTime } from "../../../apis/waiting.ts";
import type { SecretStore } from "../../secrets/secret-store.ts";
import { askConsul, LONGEST_BLOCK_MS, type ConsulAnswer } from "./consul.ts";
import { pollUrl, type Verdict } from "./probes.ts";

const POLLS_AT_ONCE = 64;
/** A Consul agent takes 200 connections from one address. Past this, services are polled. */
const MOST_BLOCKING_QUERIES = 128;
const SECOND_LOOK_MS = 1000;
/** Keeps a service that flaps from being asked about without pause. */
const BETWEEN_QUERIES_MS = 100;

export interface Post {
  namespace: string;
  endpoint: StatusEndpoint;
  /** A verdict from before this does not count. */
  since: string;
}

interface Sentry {
  stop: AbortController;
  verdict?: Verdict;
}

export class Sentries {
  private readonly secrets: SecretStore;
  private readonly lookAtNode: (name: string) => Verdict;
  private readonly onChange: (owner: string) => void;
  private readonly byOwner = new Map<string, Map<string, Sentry>>();
  private readonly waiting: (() => void)[] = [];
  private polling = 0;
  private blocking = 0;

  constructor(
    secrets: SecretStore,
    lookAtNode: (name: string) => Verdict,
    onChange: (owner: string) => void,
  ) {
    this.secrets = secrets;
    this.lookAtNode = lookAtNode;
    this.onChange = onChange;
  }

  /** From now on it watches just these for that owner. Returns the verdicts that it has so far. */
  keep(owner: string, posts: readonly Post[]): Map<Post, Verdict | undefined> {
    const before = this.byOwner.get(owner) ?? new Map<string, Sentry>();
    const sentries = new Map<string, Sentry>();
    const verdicts = new Map<Post, Verdict | undefined>();
    for (const post of posts) {
      const key = JSON.stringify(post);
      const sentry = sentries.get(key) ?? before.get(key) ?? this.start(owner, post);
      sentries.set(key, sentry);
      verdicts.set(post, sentry.verdict);
    }
    for (const [key, { stop }] of before) if (!sentries.has(key)) stop.abort();
    if (sentries.size > 0) this.byOwner.set(owner, sentries);
    else this.byOwner.delete(owner);
    return verdicts;
  }

  stop(): void {
    for (const owner of [...this.byOwner.keys()]) this.keep(owner, []);
  }

  private start(owner: string, post: Post): Sentry {
    const sentry: Sentry = { stop: new AbortController() };
    void this.watch(post, sentry.stop.signal, (verdict) => {
      if (JSON.stringify(verdict) === JSON.stringify(sentry.verdict)) return;
      sentry.verdict = verdict;
      this.onChange(owner);
    });
    return sentry;
  }

  private async watch(post: Post, signal: AbortSignal, tell: (it: Verdict) => void): Promise<void> {
    const { every, failures: enough } = post.endpoint;
    let failures = 0;
    let index: bigint | undefined;
    while (!signal.aborted) {
      const { index: next, ...verdict } = await this.look(post, index, signal);
      index = next;
      // Consul has thresholds of its own, so its word counts at once.
      failures = verdict.health === "healthy" || index !== undefined ? 0 : failures + 1;
      const isSure = failures === 0 || failures >= enough;
      if (isSure) tell(verdict);

      const mayBlock = index !== undefined && this.blocking < MOST_BLOCKING_QUERIES;
      const restMs = isSure ? every : Math.min(every, SECOND_LOOK_MS);
      await pause(mayBlock ? BETWEEN_QUERIES_MS : restMs, signal);
    }
  }

  private async look(
    post: Post,
    index: bigint | undefined,
    signal: AbortSignal,
  ): Promise<ConsulAnswer> {
    const { endpoint } = post;
    const { consul, node, timeout } = endpoint;
    if (node !== undefined) return this.lookAtNode(node);
    let token: string | undefined;
    try {
      token = await this.tokenOf(post);
    } catch (error) {
      return { health: "unknown", reason: messageOf(error) };
    }
    const ask = (timeoutMs: number, since?: bigint): Promise<ConsulAnswer> =>
      withinTime(timeoutMs, signal, (limited) => {
        const probe = { endpoint, token, signal: limited };
        return consul ? askConsul(probe, consul, since) : pollUrl(probe);
      });
    if (!index || this.blocking >= MOST_BLOCKING_QUERIES) return this.inTurn(() => ask(timeout));
    this.blocking += 1;
    return ask(timeout + LONGEST_BLOCK_MS, index).finally(() => (this.blocking -= 1));
  }

  private async tokenOf({ namespace, endpoint: { secret } }: Post): Promise<string | undefined> {
    if (secret === undefined) return undefined;
    const token = (await this.secrets.valuesOf(namespace, secret)).get("token")?.trim();
    if (token !== undefined && /^[!-~]+$/.test(token)) return token;
    throw new Error(`the Secret "${secret}" has no "token" of one plain word`);
  }

  private async inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.polling < POLLS_AT_ONCE) this.polling += 1;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.polling -= 1;
    }
  }
}
