import { setMaxListeners } from "node:events";
import type { IMember } from "etcd3";
import type { Credentials } from "../../../apis/identity.ts";
import { Problem } from "../../../apis/problem.ts";
import { Notifier } from "../../../apis/waiting.ts";
import { storeClosed } from "../problems.ts";
import type { CallOptions } from "../store.ts";
import { Endpoint } from "./endpoint.ts";
import { isPassing, isTlsFailure, quorumLost, refusal, tlsRefused } from "./failures.ts";

export const DEFAULT_TIMEOUT_MS = 6000;
export const PATIENCE_MS = 500;
const ROUND_PAUSE_MS = 100;
const HEAD_COUNT_MS = 1000;

/** Must be safe to run several times, and at once. */
export type Attempt<T> = (endpoint: Endpoint, signal: AbortSignal) => Promise<T>;

export interface AskOptions extends CallOptions {
  /** How long a member may be silent before the next is asked as well. */
  patienceMs?: number;
}

export interface MemberReport {
  id: string;
  isLeader: boolean;
  sizeBytes: number;
  isFull: boolean;
}

/** The endpoints of one etcd cluster, and the choice of which to ask. */
export class Cluster {
  /** As last reported. Empty until some member has answered. */
  members: IMember[] = [];
  private readonly credentials: Credentials;
  private readonly configured: string[];
  private readonly discover: boolean;
  private readonly closing = new AbortController();
  private endpoints: Endpoint[];
  private lastGood: Endpoint | undefined;

  constructor(options: { endpoints: string[]; credentials: Credentials; discover: boolean }) {
    this.configured = [...new Set(options.endpoints)];
    this.credentials = options.credentials;
    this.discover = options.discover;
    this.endpoints = this.configured.map((url) => new Endpoint(url, this.credentials));
    // Every call and watch in progress listens.
    setMaxListeners(0, this.closed);
  }

  get closed(): AbortSignal {
    return this.closing.signal;
  }

  /** The last endpoint that answered, or, given one that failed, the next in turn. */
  choose(failed?: Endpoint): Endpoint {
    const next = failed ? (this.endpoints.indexOf(failed) + 1) % this.endpoints.length : 0;
    const endpoint = (failed ? undefined : this.lastGood) ?? this.endpoints[next];
    if (endpoint) return endpoint;
    throw new Problem({
      code: "InvalidValue",
      message: "the store has no endpoints",
      remedy: "Name at least one, as https://HOST:PORT.",
    });
  }

  /**
   * Returns the first answer. A silent member is not given up, only joined by the next one, so a
   * frozen member costs little and a slow answer still counts.
   */
  async ask<T>(attempt: Attempt<T>, options: AskOptions = {}): Promise<T> {
    const { timeoutMs = DEFAULT_TIMEOUT_MS, patienceMs = PATIENCE_MS } = options;
    const deadline = performance.now() + timeoutMs;
    const restMs = (): number => deadline - performance.now();
    const failures = new Map<Endpoint, unknown>();
    const attempts: AbortController[] = [];
    const news = new Notifier();
    const race: { answer?: { value: T }; problem?: Problem } = {};
    const isOver = (): boolean =>
      this.closed.aborted || (race.answer ?? race.problem) !== undefined;

    const send = async (endpoint: Endpoint): Promise<void> => {
      const controller = new AbortController();
      attempts.push(controller);
      failures.delete(endpoint);
      try {
        const value = await attempt(endpoint, controller.signal);
        if (!isOver() && this.endpoints.includes(endpoint)) this.lastGood = endpoint;
        race.answer ??= { value };
      } catch (error) {
        failures.set(endpoint, error);
        if (!isPassing(error)) race.problem ??= refusal(error);
        else if (this.endpoints.every((each) => isTlsFailure(failures.get(each)))) {
          race.problem ??= tlsRefused(endpoint.url, error);
        }
      }
      news.notify();
    };

    const wake = (): void => news.notify();
    this.closed.addEventListener("abort", wake);
    let endpoint = this.choose();
    while (!isOver() && restMs() > 0) {
      const asked = endpoint;
      void send(asked);
      await news.until(() => isOver() || failures.has(asked), Math.min(patienceMs, restMs()));
      if (attempts.length % this.endpoints.length === 0 && failures.has(asked)) {
        await news.until(isOver, Math.min(ROUND_PAUSE_MS, restMs()));
      }
      endpoint = this.choose(asked);
    }
    this.closed.removeEventListener("abort", wake);
    // Without a reason, each call would pay for a stack trace.
    for (const controller of attempts) controller.abort("answered");

    if (race.answer) return race.answer.value;
    if (this.closed.aborted) throw storeClosed();
    throw race.problem ?? (await this.explainSilence([...failures.values()].at(-1)));
  }

  async refreshMembers(options?: CallOptions): Promise<IMember[]> {
    const { members } = await this.ask(
      (endpoint, signal) => endpoint.call("memberList", {}, signal),
      options,
    );
    this.members = members;
    if (this.discover && !this.closed.aborted) this.adopt(members);
    return members;
  }

  /** What each member that answers in time says of itself. */
  async survey(timeoutMs: number): Promise<MemberReport[]> {
    const answers = await Promise.allSettled(
      this.endpoints.map((endpoint) => endpoint.call("status", {}, AbortSignal.timeout(timeoutMs))),
    );
    const reports = new Map<string, MemberReport>();
    for (const answer of answers.filter((each) => each.status === "fulfilled")) {
      const { header, leader, dbSize, errors } = answer.value;
      reports.set(header.member_id, {
        id: header.member_id,
        isLeader: leader === header.member_id,
        sizeBytes: Number(dbSize),
        isFull: errors.some((error) => error.includes("NOSPACE")),
      });
    }
    return [...reports.values()];
  }

  close(): void {
    this.closing.abort();
    for (const endpoint of this.endpoints) endpoint.close();
  }

  /** Learners are included: they refuse calls at once, and may be promoted at any moment. */
  private adopt(members: IMember[]): void {
    const advertised = members.flatMap((member) => member.clientURLs);
    const secure = advertised.filter((url) => url.startsWith("https://"));
    const urls = new Set([...this.configured, ...secure]);
    for (const gone of this.endpoints.filter((endpoint) => !urls.has(endpoint.url))) {
      if (this.lastGood === gone) this.lastGood = undefined;
      gone.close();
    }
    this.endpoints = [...urls].map(
      (url) =>
        this.endpoints.find((endpoint) => endpoint.url === url) ??
        new Endpoint(url, this.credentials),
    );
  }

  private async explainSilence(cause: unknown): Promise<Problem> {
    const answering = (await this.survey(HEAD_COUNT_MS)).map((report) => report.id);
    const voters = this.members.filter((member) => !member.isLearner);
    if (voters.length === 0) return quorumLost(answering.length, this.endpoints.length, cause);
    const present = voters.filter((voter) => answering.includes(voter.ID));
    return quorumLost(present.length, voters.length, cause);
  }
}
