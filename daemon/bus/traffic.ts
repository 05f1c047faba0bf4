// What passes over one connection: commands in, and notices and dead letters out.
import type { Message } from "amqplib";
import { digestOf } from "../../apis/digest.ts";
import type { BusSettings } from "../../apis/kinds/bus.ts";
import { printJsonLine } from "../../apis/manifests/print.ts";
import { Problem } from "../../apis/problem.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { textOf, type ValueMap } from "../../apis/values/value.ts";
import { allOrFirstFailure } from "../../apis/waiting.ts";
import type { Leadership } from "../controllers/controller.ts";
import type { Broker } from "./broker.ts";
import { readCommand } from "./command.ts";
import { CommandDesk, type Refusal } from "./desk.ts";
import { CLOUD_EVENT_TYPE, noticeOf } from "./notices.ts";
import { oldestNotices, OUTBOX_LIMITS } from "./outbox.ts";
import type { NoticeRecord } from "./records.ts";

const MOST_OPEN_COMMANDS = 1000;
const IDLE_CHECK_MS = 1000;
const LONGEST_REASON = 1000;

export class Traffic {
  private readonly leadership: Leadership;
  private readonly settings: BusSettings;
  private readonly broker: Broker;

  constructor(leadership: Leadership, settings: BusSettings, broker: Broker) {
    this.leadership = leadership;
    this.settings = settings;
    this.broker = broker;
  }

  /** Never returns: it throws why the connection has ended. `onRound` hears that it has not. */
  async carry(onRound: () => void): Promise<never> {
    const { broker, leadership } = this;
    const { cache } = leadership.state;
    await broker.consume(this.settings.queue, (message) => {
      this.receive(message).catch(broker.end);
    });
    for (;;) {
      broker.ended.throwIfAborted();
      const notices = oldestNotices(cache);
      await allOrFirstFailure(notices.map(({ value }) => this.publish(value)));
      const removals = notices.map(({ id }) => cache.outbox.remove(id));
      if (removals.length > 0) await leadership.write([], removals);
      onRound();
      await cache.changed.until(() => cache.outbox.sizeOf("") > 0, IDLE_CHECK_MS, broker.ended);
    }
  }

  private async receive(message: Message): Promise<void> {
    const { broker, leadership } = this;
    await this.untilThereIsRoom();
    const { shown, outcome } = readCommand(message.content);
    const digest = digestOf(message.content);
    const refusal =
      outcome instanceof Problem
        ? { problem: outcome }
        : await new CommandDesk(leadership, outcome, digest, broker.ended).settle();
    if (refusal) await this.refuse(refusal, shown, digest);
    broker.acknowledge(message);
  }

  /** Meanwhile, commands wait in their queue. */
  private async untilThereIsRoom(): Promise<void> {
    const { changed, openCommands, outbox } = this.leadership.state.cache;
    const { ended } = this.broker;
    const hasRoom = (): boolean =>
      outbox.sizeOf("") < OUTBOX_LIMITS.notices && openCommands.rows().length < MOST_OPEN_COMMANDS;
    while (!(await changed.until(hasRoom, IDLE_CHECK_MS, ended))) ended.throwIfAborted();
  }

  /** Nothing is stored of it: until both are confirmed, the broker keeps the command itself. */
  private async refuse(
    { problem, user }: Refusal,
    command: ValueMap | undefined,
    digest: string,
  ): Promise<void> {
    const { home, log } = this.leadership.peer;
    const { code, remedy } = problem;
    const reason = problem.message.slice(0, LONGEST_REASON);
    const commandId = /^[!-~]{1,128}$/.exec(textOf(command?.get("id")) ?? "")?.[0];
    const id = `${digestOf(digest + reason).slice(0, 32)}.refused`;
    const data = { id: commandId, user, problem: { code, message: reason, remedy } };
    log.warn({ id: commandId, user, code, reason }, "a command was refused");

    const letter = printJsonLine(mapFromPlain({ ...data, digest, command }));
    await this.broker.publish("", this.settings.deadLetterQueue, letter, {
      mandatory: true,
      contentType: "application/json",
      messageId: id,
      correlationId: commandId,
      headers: { "tend-code": code, "tend-reason": reason },
    });
    const news = { id, type: "command.refused", commandId, data };
    await this.publish(noticeOf(home.settings.cluster, news));
  }

  private publish({ id, type, commandId, text }: NoticeRecord): Promise<void> {
    const properties = { contentType: CLOUD_EVENT_TYPE, messageId: id, correlationId: commandId };
    return this.broker.publish(this.settings.exchange, type, text, properties);
  }
}
