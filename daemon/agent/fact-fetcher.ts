import { Problem } from "../../apis/problem.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { isMap, type ValueMap } from "../../apis/values/value.ts";
import type { FactsMessage, FromThread } from "./engine-messages.ts";

/** In the engine's thread: has the daemon, which alone can talk to the cluster, fetch facts. */
export class FactFetcher {
  private readonly send: (message: FromThread) => void;
  private readonly waiting = new Map<number, (reply: FactsMessage["reply"]) => void>();
  private count = 0;

  constructor(send: (message: FromThread) => void) {
    this.send = send;
  }

  readonly fetch = async (
    node: string,
    name: string | undefined,
  ): Promise<Map<string, ValueMap>> => {
    const id = ++this.count;
    const reply = await new Promise<FactsMessage["reply"]>((resolve) => {
      this.waiting.set(id, resolve);
      this.send({ kind: "fetchFacts", id, node, name });
    });
    this.waiting.delete(id);
    if ("problem" in reply) throw new Problem(reply.problem);
    const entries = [...decodeMap(reply.text)];
    return new Map(entries.flatMap(([owner, facts]) => (isMap(facts) ? [[owner, facts]] : [])));
  };

  receive({ id, reply }: FactsMessage): void {
    this.waiting.get(id)?.(reply);
  }

  abandon(): void {
    const message = "tend was told to stop while it waited for another node's facts";
    const problem = { code: "StepFailed", message, remedy: "Run it again." } as const;
    for (const resolve of this.waiting.values()) resolve({ problem });
  }
}
