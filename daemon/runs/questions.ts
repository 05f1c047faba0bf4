// Asks a node something that only it knows. Neither question nor answer goes through the store.
import { randomUUID } from "node:crypto";
import { joinHostPort } from "../../apis/address.ts";
import { Peers } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import type { Credentials } from "../../apis/identity.ts";
import { Node, type NodeStatus } from "../../apis/kinds/node.ts";
import { Problem, type ProblemData } from "../../apis/problem.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import { Notifier, pause } from "../../apis/waiting.ts";
import type { DriftQuery } from "../../engine/drift/listing.ts";
import type { Forgetting } from "../../engine/ownership/forgetting.ts";
import type { LogQuery } from "../../engine/log/reading.ts";
import type { InquiryRequest } from "../agent/engine-messages.ts";
import type { Invocation } from "../ingress/orders.ts";
import type { OutputQuery } from "../services/reports.ts";
import { objectId } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { ChannelPool } from "./channel-pool.ts";
import type { Noticeboard } from "./noticeboard.ts";

/** Longer than a computed value takes by default, and shorter than a client waits for a call. */
const PATIENCE_MS = {
  fact: 45_000,
  inquiry: 90_000,
  drift: 90_000,
  forget: 90_000,
  log: 8000,
  checkup: 8000,
  output: 8000,
  entry: 3000,
  tally: 3000,
  history: 3000,
  loads: 3000,
  invoke: 110_000,
};
const RELAY_MARGIN_MS = 5000;
/** How long a node whose control peer has gone takes to find another. */
const REATTACHING_MS = 5000;
const RETRY_PAUSE_MS = 200;
const MOST_OPEN = 10_000;

export type Question =
  | { kind: "fact"; name: string }
  | { kind: "checkup"; endpoints: string[] }
  | ({ kind: "inquiry" } & InquiryRequest)
  | ({ kind: "drift" } & DriftQuery)
  | ({ kind: "forget" } & Forgetting)
  | ({ kind: "log" } & LogQuery)
  | ({ kind: "output" } & OutputQuery)
  /** Answered once the node goes by the entry that has this digest. */
  | { kind: "entry"; key: string; digest: string }
  | { kind: "tally"; service: string }
  | { kind: "history"; service: string }
  | { kind: "loads" }
  | { kind: "invoke"; invocation: Invocation };

type Reply = { text: string } | { problem: ProblemData };

export class Questions {
  private readonly self: string;
  private readonly peers: ChannelPool;
  private readonly state: State;
  private readonly noticeboard: Noticeboard;
  private readonly open = new Map<string, { node: string; settle(reply: Reply): void }>();

  constructor(self: string, credentials: Credentials, state: State, noticeboard: Noticeboard) {
    this.self = self;
    this.peers = new ChannelPool(credentials);
    this.state = state;
    this.noticeboard = noticeboard;
  }

  /** Through whichever control peer the node is attached to. */
  async ask(node: string, question: Question, signal: AbortSignal): Promise<string> {
    const text = JSON.stringify(question);
    const patienceMs = PATIENCE_MS[question.kind];
    const giveUpAt = performance.now() + REATTACHING_MS;
    for (;;) {
      const answer =
        (await this.askHere(node, text, patienceMs, signal)) ??
        (await this.askElsewhere(node, text, patienceMs, signal));
      if (answer !== undefined) return answer;
      if (!this.seemsUp(node) || performance.now() > giveUpAt || signal.aborted) break;
      await pause(RETRY_PAUSE_MS, signal);
    }
    throw silence(`${node} is not in touch with the cluster`);
  }

  /** Undefined if the node is not attached to this peer. */
  async askHere(
    node: string,
    text: string,
    patienceMs: number,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    if (!this.noticeboard.isAttached(node)) return undefined;
    if (this.open.size >= MOST_OPEN) throw silence(`too many questions are open to ask ${node}`);

    const id = randomUUID();
    const answered = new Notifier();
    const replies: Reply[] = [];
    const settle = (reply: Reply): void => {
      replies.push(reply);
      answered.notify();
    };
    this.open.set(id, { node, settle });
    const takeDown = this.noticeboard.post(node, { id, text, peer: this.self });
    await answered.until(() => replies.length > 0, patienceMs, signal);
    takeDown();
    this.open.delete(id);

    const [reply] = replies;
    if (!reply) throw silence(`${node} did not answer within ${formatDuration(patienceMs)}`);
    if ("problem" in reply) throw new Problem({ ...reply.problem, code: "Environment" });
    return reply.text;
  }

  /** A node can answer only what it was asked. */
  answer(node: string, id: string, reply: Reply): void {
    const question = this.open.get(id);
    if (question?.node === node) question.settle(reply);
  }

  private seemsUp(name: string): boolean {
    const id = objectId({ kind: Node.name, namespace: "", name });
    const health = (this.state.cache.statuses.get(id) as NodeStatus | undefined)?.health;
    return health === "alive" || health === "suspect";
  }

  private async askElsewhere(
    node: string,
    text: string,
    patienceMs: number,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const others = this.state.world.controlPeers.filter(({ name }) => name !== this.self);
    const endpoints = others.map(({ spec }) => joinHostPort(spec.address, spec.port));
    const timeoutMs = patienceMs + RELAY_MARGIN_MS;
    const relay = async (endpoint: string): Promise<string> => {
      const request = { node, text, patienceMs };
      const { answer } = await this.peers.use(endpoint, signal, (channel) =>
        channel.call(Peers.method.relayQuestion, request, timeoutMs, signal),
      );
      if (answer === undefined) throw new RangeError("not attached there");
      return answer;
    };
    try {
      return await Promise.any(endpoints.map(relay));
    } catch (error) {
      // A peer that is down, or that lacks the node, says nothing about the node itself.
      const fromNode: unknown = (error as AggregateError).errors.find(
        (cause) => cause instanceof Problem && cause.code === "Environment",
      );
      if (fromNode instanceof Problem) throw fromNode;
      return undefined;
    }
  }
}

/** Not `Unreachable`, which would have the caller try another control peer. */
function silence(message: string): Problem {
  return new Problem({ code: "Environment", message, remedy: 'Look at it with "tend status".' });
}
