import type { NodeDrift } from "../../apis/drift.ts";
import { Agents, type Notice } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { asProblem, messageOf, Problem } from "../../apis/problem.ts";
import type { Connection } from "../../client/connection.ts";
import { readLog } from "../../engine/log/reading.ts";
import type { Forgetting } from "../../engine/ownership/forgetting.ts";
import { checkUp } from "../doctor/checkup.ts";
import type { Home } from "../home/home.ts";
import type { Log } from "../log.ts";
import { ChannelPool } from "../runs/channel-pool.ts";
import type { Question } from "../runs/questions.ts";
import { parseRecord } from "../state/records.ts";
import type { EngineThread, FetchFacts } from "./engine-thread.ts";
import type { Floor } from "./floor.ts";
import { withSecrets } from "./secrets.ts";
import type { Serving } from "./services/serving.ts";
import type { Spokesman } from "./spokesman.ts";
import type { Steward } from "./steward.ts";

const DELIVERY_TIMEOUT_MS = 10_000;
const MOST_UNANSWERED = 100;
/** Less than the asker's patience, so that nothing is forgotten after it has given up. */
const LATEST_FORGETTING_MS = 60_000;

export interface AnswererParts {
  home: Home;
  connection: Connection;
  /** It asks nothing of other nodes, so two that ask each other cannot both wait. */
  factsThread: EngineThread;
  inquiryThread: EngineThread;
  fetchFacts: FetchFacts;
  spokesman: Spokesman;
  steward: Steward;
  floor: Floor;
  serving: Serving;
  log: Log;
}

/** Answers what control peers ask of this node, each question once. */
export class Answerer {
  private readonly parts: AnswererParts;
  private readonly peers: ChannelPool;
  private unanswered = 0;
  private seen = new Set<string>();

  constructor(parts: AnswererParts) {
    this.parts = parts;
    this.peers = new ChannelPool(parts.home.credentials);
  }

  /** A question stays in the notices until it has been answered. */
  heed({ questions, controlPeers }: Notice, signal: AbortSignal): void {
    const open = new Set(questions.map(({ id }) => id));
    this.seen = new Set([...this.seen].filter((id) => open.has(id)));
    for (const { id, text, peer } of questions) {
      const address = controlPeers.find(({ name }) => name === peer)?.address;
      if (address === undefined || this.seen.has(id)) continue;
      this.seen.add(id);
      this.reply(id, text, address, signal).catch((error: unknown) => {
        this.seen.delete(id);
        this.parts.log.warn({ peer, reason: messageOf(error) }, "cannot deliver an answer");
      });
    }
  }

  /** To the peer that asked, which need not be the one that this node's other calls go to. */
  private async reply(
    id: string,
    text: string,
    address: string,
    signal: AbortSignal,
  ): Promise<void> {
    const reply = await this.answerInTurn(text, signal).then(
      (answer) => ({ id, text: answer }),
      (error: unknown) => ({ id, problem: asProblem(error).toData() }),
    );
    await this.peers.use(address, signal, (channel) =>
      channel.call(Agents.method.answer, reply, DELIVERY_TIMEOUT_MS, signal),
    );
  }

  private async answerInTurn(text: string, signal: AbortSignal): Promise<string> {
    if (this.unanswered >= MOST_UNANSWERED) {
      const message = "the node has too many questions to answer";
      throw new Problem({ code: "Environment", message, remedy: "Try again later." });
    }
    this.unanswered += 1;
    return this.answerTo(text, signal).finally(() => (this.unanswered -= 1));
  }

  private forget(request: Forgetting): Promise<NodeDrift> {
    const { steward, floor, inquiryThread } = this.parts;
    const askedAt = performance.now();
    return steward.standAside(`${request.namespace}/${request.taskBook}`, () =>
      floor.holding(() => {
        if (performance.now() - askedAt < LATEST_FORGETTING_MS)
          return inquiryThread.forget(request);
        const message = "the node was busy with a run";
        throw new Problem({ code: "Timeout", message, remedy: "Try again when that has ended." });
      }),
    );
  }

  private async answerTo(text: string, signal: AbortSignal): Promise<string> {
    const { factsThread, inquiryThread, fetchFacts, steward, home } = this.parts;
    const question = parseRecord<Question>(text);
    switch (question.kind) {
      case "fact":
        return factsThread.fact(question.name);
      case "inquiry":
        return JSON.stringify(
          await inquiryThread.inquire(await withSecrets(question, this.parts.connection), {
            fetchFacts,
            ask: this.parts.spokesman.inquire,
          }),
        );
      case "drift":
        return JSON.stringify(
          await inquiryThread.drift({ ...question, pauses: steward.backingOff }),
        );
      case "forget":
        return JSON.stringify(await this.forget(question));
      case "log":
        return JSON.stringify(await readLog(home.engineSettings.stateFolder, question, signal));
      case "checkup":
        return JSON.stringify(await checkUp(home, question.endpoints));
      case "entry":
      case "tally":
      case "history":
      case "loads":
      case "invoke":
      case "output":
        return this.parts.serving.answer(question);
      default: {
        const message = "this node's version of tend does not know that question";
        throw new Problem({ code: "Refused", message, remedy: "Upgrade tend on it." });
      }
    }
  }
}
