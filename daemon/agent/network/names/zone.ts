// The names under `.local`, and the answers for them.
import dnsPacket, { type Answer, type Question } from "dns-packet";
import { EDNS_BYTES, encodeReply, flawOf, RCODE, type Query } from "../../../dns/messages.ts";
import { placedIn, type ServiceRecord } from "../../../network/records.ts";

/** Addresses seldom change, but a service that is new must not be thought missing for long. */
const TTL_SECONDS = 10;
const SERVICE_NAME = /^(?:(closest|0|[1-9]\d*)\.)?([^.]+\.[^.]+)\.local$/;
/** RFC 6762 has a question ask for a unicast answer by the top bit of its class. */
const CLASSES = ["IN", "ANY", "UNKNOWN_32769"];

/** Where names are served, and to whom. */
export interface Parish {
  gateway: string;
  subnet: string;
}

export type Services = ReadonlyMap<string, ServiceRecord>;

/** Undefined for a query that is to be forwarded. */
export function localReplyTo(query: Query, services: Services): Buffer | undefined {
  const [question] = query.questions ?? [];
  const flaw = flawOf(query);
  if (flaw !== undefined || !question) return replyTo(query, flaw ?? RCODE.formatError);
  if (!/(^|\.)local$/i.test(question.name)) return undefined;
  const records = recordsFor(question, services);
  return replyTo(query, records ? RCODE.ok : RCODE.noSuchName, records ?? []);
}

/** Undefined if there is no such name. */
export function recordsFor(question: Question, services: Services): Answer[] | undefined {
  const address = addressOf(question.name.toLowerCase(), services);
  if (address === undefined) return undefined;
  const isAsked = ["A", "ANY"].includes(question.type) && CLASSES.includes(question.class ?? "IN");
  return isAsked ? [{ name: question.name, type: "A", ttl: TTL_SECONDS, data: address }] : [];
}

export function replyTo(query: Query, rcode: number, answers?: Answer[]): Buffer {
  const { AUTHORITATIVE_ANSWER, RECURSION_AVAILABLE } = dnsPacket;
  const hasEdns = query.additionals?.some(({ type }) => type === "OPT");
  return encodeReply(query, {
    flags: RECURSION_AVAILABLE | (answers ? AUTHORITATIVE_ANSWER : 0) | rcode,
    answers,
    additionals: hasEdns ? [{ type: "OPT", name: ".", udpPayloadSize: EDNS_BYTES } as Answer] : [],
  });
}

function addressOf(name: string, services: Services): string | undefined {
  const [, policy, key = ""] = SERVICE_NAME.exec(name) ?? [];
  const service = services.get(key);
  if (!service || placedIn(service).length === 0) return undefined;
  if (policy === undefined) return service.roundRobin.at(-1);
  if (policy === "closest") return service.closest.at(-1);
  const instance = service.instances[policy];
  return instance?.placement && instance.addresses.at(-1);
}
