// Turns a command into work, once. It is noted before its call is made and again afterwards, so
// whoever gets it a second time knows how far the first came.
import { randomUUID } from "node:crypto";
import { Users } from "../../apis/generated/tend/v1alpha/users_pb.ts";
import { asProblem, hasCode, Problem, type ProblemCode } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { Session } from "../api/local-calls.ts";
import type { Leadership } from "../controllers/controller.ts";
import type { Order } from "./command.ts";
import { commandKey, type CommandRecord } from "./records.ts";
import { standingOf, start, workOf } from "./work.ts";

/** What the audit log has in place of an address. */
const ADDRESS = "bus";
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
/** About five minutes, or a second. Those made without a quorum are not counted. */
const [PATIENT, BRIEF] = [60, 4];
const TRIES: Partial<Record<ProblemCode, number>> = {
  NoQuorum: PATIENT,
  Unreachable: PATIENT,
  Timeout: PATIENT,
  Throttled: PATIENT,
  NotLeader: PATIENT,
  Environment: PATIENT,
  Conflict: BRIEF,
};

export interface Refusal {
  problem: Problem;
  /** Absent unless the token was good. */
  user?: string;
}

/** The handling of one delivery. */
export class CommandDesk {
  private readonly leadership: Leadership;
  private readonly order: Order;
  private readonly messageDigest: string;
  private readonly signal: AbortSignal;
  private user: string | undefined;

  constructor(leadership: Leadership, order: Order, messageDigest: string, signal: AbortSignal) {
    this.leadership = leadership;
    this.order = order;
    this.messageDigest = messageDigest;
    this.signal = signal;
  }

  /** Returns nothing once the command is stored. If it throws, the command must stay in its queue. */
  async settle(): Promise<Refusal | undefined> {
    const { state, calls } = this.leadership;
    const api = calls.session({ address: ADDRESS, token: this.order.token }, this.signal);
    let tries = 0;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      this.signal.throwIfAborted();
      try {
        await this.take(api);
        return undefined;
      } catch (error) {
        const problem = asProblem(error);
        if (state.isWell) tries += 1;
        if (tries >= (TRIES[problem.code] ?? 1)) return await this.giveUp(problem);
      }
      await pause(pauseMs, this.signal);
    }
  }

  private get key(): string {
    return commandKey(this.user ?? "", this.order.command.id);
  }

  private async take(api: Session): Promise<void> {
    const { state } = this.leadership;
    const { openCommands, spentCommands } = state.cache;
    await state.sync();
    this.user = (await api.call(Users.method.whoAmI, {})).user;
    const known = openCommands.get(this.key) ?? spentCommands.get(this.key);
    if (known && known.digest !== this.order.digest) {
      const message = `${known.user} has given the id ${known.id} to another command already`;
      throw new Problem({ code: "AlreadyExists", message, remedy: "Give each its own id." });
    }
    if (known && this.wasMade(known)) return;

    const record = known ?? (await this.begin(this.user));
    const work = await start(api, this.order.command, record.work);
    await this.amendBegun((begun) => ({ ...begun, work, stage: "taken" }));
  }

  private async begin(user: string): Promise<CommandRecord> {
    const { openCommands, spentCommands } = this.leadership.state.cache;
    const { id, command, namespace, name } = this.order.command;
    const serial = randomUUID();
    const record: CommandRecord = {
      ...{ id, user, command, namespace, name, serial },
      work: workOf(this.order.command, serial),
      digest: this.order.digest,
      messageDigest: this.messageDigest,
      receivedAt: new Date().toISOString(),
      stage: "begun",
    };
    await this.leadership.write(
      [openCommands.unchanged(this.key), spentCommands.unchanged(this.key)],
      [openCommands.put(this.key, record)],
    );
    return record;
  }

  /** It is not refused if this or an earlier delivery got through after all. */
  private async giveUp(problem: Problem): Promise<Refusal | undefined> {
    const { state } = this.leadership;
    const { openCommands, spentCommands } = state.cache;
    await state.sync();
    this.signal.throwIfAborted();
    const earlier = hasCode(problem, "Unauthenticated")
      ? [...openCommands.rows(), ...spentCommands.rows()].find(
          ({ value }) => value.messageDigest === this.messageDigest,
        )?.value
      : openCommands.get(this.key);
    if (earlier?.digest === this.order.digest) {
      if (this.wasMade(earlier)) return undefined;
      this.user = earlier.user;
      await this.amendBegun(() => undefined);
    }
    return { problem, user: this.user };
  }

  private wasMade(record: CommandRecord): boolean {
    return (
      record.stage !== "begun" || standingOf(this.leadership.state.cache, record) !== undefined
    );
  }

  /** The leader's rounds may have found its work, and moved it on, first. */
  private async amendBegun(
    change: (begun: CommandRecord) => CommandRecord | undefined,
  ): Promise<void> {
    const { state, term } = this.leadership;
    const { openCommands } = state.cache;
    const { key } = this;
    await state.amend(key, () => {
      term.signal.throwIfAborted();
      const record = openCommands.get(key);
      if (record?.stage !== "begun") return { result: undefined };
      const next = change(record);
      const operations = [next ? openCommands.put(key, next) : openCommands.remove(key)];
      return { guards: [term.fence, openCommands.unchanged(key)], operations, result: undefined };
    });
  }
}
