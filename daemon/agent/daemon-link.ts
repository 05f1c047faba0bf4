import type { Plea, Reply } from "../../apis/pleas.ts";
import { Problem } from "../../apis/problem.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { isMap, type ValueMap } from "../../apis/values/value.ts";
import type { Mend } from "../../engine/beacons/findings.ts";
import type { Errand, FromThread, ReplyMessage } from "./engine-messages.ts";

interface Call {
  errand: Errand;
  resolve(reply: ReplyMessage["reply"]): void;
}

/** In the engine's thread: has the daemon, which alone can talk to the cluster, do that for it. */
export class DaemonLink {
  private readonly send: (message: FromThread) => void;
  private readonly waiting = new Map<number, Call>();
  private count = 0;

  constructor(send: (message: FromThread) => void) {
    this.send = send;
  }

  readonly fetchFacts = async (
    node: string,
    name: string | undefined,
  ): Promise<Map<string, ValueMap>> => {
    const entries = [...decodeMap((await this.call({ about: "facts", node, name })) as string)];
    return new Map(entries.flatMap(([owner, facts]) => (isMap(facts) ? [[owner, facts]] : [])));
  };

  /** `taskBook` is for the keeper, whose one request is about them all. */
  ask(plea: Plea, taskBook?: string): Promise<Reply> {
    return this.call({ about: "plea", plea, taskBook }) as Promise<Reply>;
  }

  willMend(paths: string[]): Promise<string[]> {
    return this.call({ about: "mend", paths }) as Promise<string[]>;
  }

  hasMended(mends: Mend[]): void {
    this.send({ kind: "mended", mends });
  }

  giveWay(): void {
    this.send({ kind: "giveWay" });
  }

  async comeBack(): Promise<void> {
    await this.call({ about: "comeBack" });
  }

  receive({ id, reply }: ReplyMessage): void {
    this.waiting.get(id)?.resolve(reply);
  }

  abandon(): void {
    const message = "the run was ended while it waited for other nodes";
    const problem = { code: "Cancelled", message, remedy: "Run it again, or retry it." } as const;
    // A cancelled run, too, needs the host to itself in order to end.
    for (const call of this.waiting.values()) {
      if (call.errand.about !== "comeBack") call.resolve({ problem });
    }
  }

  private async call(errand: Errand): Promise<unknown> {
    const id = ++this.count;
    const reply = await new Promise<ReplyMessage["reply"]>((resolve) => {
      this.waiting.set(id, { errand, resolve });
      this.send({ kind: "call", id, errand });
    });
    this.waiting.delete(id);
    if ("problem" in reply) throw new Problem(reply.problem);
    return reply.value;
  }
}
