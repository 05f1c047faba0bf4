// The part of the Config that switches the event bus on.
import { eventGlob } from "../events.ts";
import { because, certificate, fields, matching, oneOrMany, text } from "../schema/fields.ts";
import type { Infer, Schema } from "../schema/fields.ts";
import { objectName } from "./metadata.ts";

const MOST_BROKERS = 10;
const MOST_GLOBS = 100;
const BROKER_URL = /^amqps?:\/\/[^\s/?#@]+(?:\/(?:[\w.~-]|%[0-7][\dA-Fa-f])*)?$/;

/** A URL may hold a password, so these problems do not quote it. */
function brokerUrl(): Schema<string> {
  return text()
    .refine((url) => !url.includes("@"), {
      ...because("it holds a user name or a password", "Keep both in the Secret of `secret`."),
      abort: true,
    })
    .refine(
      (url) => BROKER_URL.test(url) && URL.canParse(url),
      because("it is not the URL of a broker", "Write it like amqps://mq.example.com:5671/VHOST."),
    );
}

function brokerName(usual: string): Schema<string> {
  const remedy = 'Use up to 200 letters, digits and . _ - :, and do not start with "amq.".';
  return matching(/^(?!amq\.)[\w.:-]{1,200}$/, "a name for a broker", remedy).default(usual);
}

export const BUS = fields({
  url: oneOrMany(brokerUrl())
    .refine(
      (urls) => urls.length > 0 && urls.length <= MOST_BROKERS,
      because("it names no broker, or too many", `Give from 1 to ${MOST_BROKERS}.`),
    )
    .describe("`amqp[s]://HOST[:PORT][/VHOST]`. Those of a list are tried in turn."),
  secret: objectName().describe("The Secret in `system` that has `username` and `password`."),
  ca: certificate().optional().describe("The broker's CA, if it is not a public one."),
  queue: brokerName("tend.commands").describe("The queue from which commands are taken."),
  exchange: brokerName("tend.events").describe("The topic exchange for notices and Events."),
  deadLetterQueue: brokerName("tend.dead-letters").describe("Where refused commands are put."),
  events: oneOrMany(eventGlob())
    .refine(
      (globs) => globs.length <= MOST_GLOBS,
      because("it has too many globs", `Give at most ${MOST_GLOBS}.`),
    )
    .default([])
    .describe("The types of the Events to publish, from all namespaces. `*` is any text."),
}).refine(
  ({ queue, deadLetterQueue }) => queue !== deadLetterQueue,
  because("it is also the queue of commands", "Give it a name of its own.", ["deadLetterQueue"]),
);

export type BusSettings = Infer<typeof BUS>;

/** How the leader stands with the brokers. */
export interface Linkage {
  isConnected: boolean;
  /** The URL of the one that it is connected to. */
  broker?: string;
  /** Why it is not. */
  reason?: string;
  since?: string;
}

export interface BusStatus extends Linkage {
  /** Taken, and not yet done. */
  openCommands: number;
  /** Not yet confirmed by a broker. */
  waitingNotices: number;
  /** For lack of room, since a notice last told of that. */
  droppedEvents: number;
}
