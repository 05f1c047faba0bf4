// One connection to a broker. It never mends itself: at the first failure it ends, with the reason.
import { once, setMaxListeners } from "node:events";
import { connect, credentials } from "amqplib";
import type { ChannelModel, ConfirmChannel, Message, Options } from "amqplib";
import type { BusSettings } from "../../apis/kinds/bus.ts";
import { pause } from "../../apis/waiting.ts";

const HEARTBEAT_SECONDS = 5;
const OPEN_TIMEOUT_MS = 10_000;
const CONFIRM_TIMEOUT_MS = 60_000;
const CLOSE_TIMEOUT_MS = 1000;
const MOST_DEAD_LETTERS = 10_000;
const NOT_FOUND = 404;

export interface Login {
  username: string;
  password: string;
  /** What the broker's operators see the connection as. */
  label: string;
}

export class Broker {
  /** Set while it takes no messages, as when it is short of memory. */
  isBlocked = false;
  private readonly onBlocked: (reason: string) => void;
  private readonly ending = new AbortController();
  private readonly socket = new AbortController();
  private model: ChannelModel | undefined;
  private opened: ConfirmChannel | undefined;

  constructor(onBlocked: (reason: string) => void) {
    this.onBlocked = onBlocked;
    setMaxListeners(0, this.ending.signal);
  }

  /** Fires when it can no longer be used. */
  get ended(): AbortSignal {
    return this.ending.signal;
  }

  readonly end = (reason: unknown): void => this.ending.abort(reason);

  /** Connects, and declares what is missing. */
  open(url: string, settings: BusSettings, login: Login): Promise<void> {
    const opening = async (): Promise<void> => {
      const options = {
        credentials: credentials.plain(login.username, login.password),
        clientProperties: { connection_name: login.label },
        ca: settings.ca,
        noDelay: true,
        signal: this.socket.signal,
      };
      const model = await connect(`${url}?heartbeat=${HEARTBEAT_SECONDS}`, options);
      this.model = model;
      model.on("error", this.end);
      model.on("close", (error) =>
        this.end(error ?? new Error("the broker closed the connection")),
      );
      model.on("blocked", (reason) => {
        this.isBlocked = true;
        this.onBlocked(reason);
      });
      model.on("unblocked", () => (this.isBlocked = false));

      const channel = await model.createConfirmChannel();
      channel.on("error", this.end);
      channel.on("return", () => this.end(new Error("the dead-letter queue has been deleted")));
      await declare(model, channel, settings);
      this.opened = channel;
    };
    return this.within(OPEN_TIMEOUT_MS, "answer", opening());
  }

  /** One message at a time, and to no other consumer meanwhile, which keeps commands in order. */
  consume(queue: string, onMessage: (message: Message) => void): Promise<void> {
    const deliver = (message: Message | null): void =>
      message ? onMessage(message) : this.end(new Error(`the queue ${queue} has been deleted`));
    const consuming = async (): Promise<void> => {
      await this.channel.prefetch(1);
      await this.channel.consume(queue, deliver, { exclusive: true });
    };
    return this.within(OPEN_TIMEOUT_MS, "answer", consuming());
  }

  acknowledge(message: Message): void {
    this.channel.ack(message);
  }

  /** Resolves once the broker has confirmed it. */
  publish(exchange: string, key: string, text: string, options: Options.Publish): Promise<void> {
    const confirmation = new Promise<void>((resolve, reject) => {
      const properties = { ...options, persistent: true, appId: "tend" };
      this.channel.publish(exchange, key, Buffer.from(text), properties, (cause: unknown) =>
        cause ? reject(new Error("the broker did not take a message", { cause })) : resolve(),
      );
    });
    return this.within(CONFIRM_TIMEOUT_MS, "confirm", confirmation);
  }

  /** What it has not acknowledged goes back to its queue. */
  async close(): Promise<void> {
    this.end("closed");
    const closing = this.model?.close().catch(() => undefined);
    await Promise.race([closing, pause(CLOSE_TIMEOUT_MS, this.socket.signal)]);
    this.socket.abort();
  }

  private get channel(): ConfirmChannel {
    this.ended.throwIfAborted();
    if (!this.opened) throw new Error("the broker is not open");
    return this.opened;
  }

  private async within(timeoutMs: number, verb: string, work: Promise<void>): Promise<void> {
    const over = new AbortController();
    const late = (): void =>
      this.end(new Error(`the broker did not ${verb} within ${timeoutMs / 1000}s`));
    const timer = setTimeout(late, timeoutMs);
    this.ended.addEventListener("abort", () => over.abort("over"), { signal: over.signal });
    try {
      await Promise.race([work, this.ended.aborted || once(over.signal, "abort")]);
      this.ended.throwIfAborted();
    } finally {
      clearTimeout(timer);
      over.abort("over");
    }
  }
}

/** What exists is left as it is, so that operators can make a queue of another type beforehand. */
async function declare(
  model: ChannelModel,
  channel: ConfirmChannel,
  { queue, exchange, deadLetterQueue }: BusSettings,
): Promise<void> {
  // A check that fails closes its channel.
  const lacks = async (check: "checkQueue" | "checkExchange", name: string): Promise<boolean> => {
    const trial = (await model.createChannel()).on("error", () => undefined);
    try {
      await trial[check](name);
      await trial.close();
      return false;
    } catch (error) {
      if ((error as { code?: unknown }).code === NOT_FOUND) return true;
      throw error;
    }
  };
  const durable = { durable: true };
  if (await lacks("checkExchange", exchange)) {
    await channel.assertExchange(exchange, "topic", durable);
  }
  if (await lacks("checkQueue", deadLetterQueue)) {
    await channel.assertQueue(deadLetterQueue, { ...durable, maxLength: MOST_DEAD_LETTERS });
  }
  // It has no dead-letter exchange, through which the broker would pass on commands with their tokens.
  if (await lacks("checkQueue", queue)) await channel.assertQueue(queue, durable);
}
