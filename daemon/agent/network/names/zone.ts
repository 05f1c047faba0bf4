// The names under `.local`, and the answers for them.
import dnsPacket, { type Answer, type DecodedPacket, type Packet, type Question } from "dns-packet";
import { EDNS_BYTES } from "../../../dns/listener.ts";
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

export function isLocal({ name }: Question): boolean {
  return /(^|\.)local$/i.test(name);
}

/** Undefined if there is no such name. */
export function recordsFor(question: Question, services: Services): Answer[] | undefined {
  const address = addressOf(question.name.toLowerCase(), services);
  if (address === undefined) return undefined;
  const isAsked = ["A", "ANY"].includes(question.type) && CLASSES.includes(question.class ?? "IN");
  return isAsked ? [{ name: question.name, type: "A", ttl: TTL_SECONDS, data: address }] : [];
}

export function replyTo(query: DecodedPacket, rcode: number, answers?: Answer[]): Buffer {
  const { AUTHORITATIVE_ANSWER, RECURSION_AVAILABLE, RECURSION_DESIRED } = dnsPacket;
  const echoed = (query.flags ?? 0) & RECURSION_DESIRED;
  const hasEdns = query.additionals?.some(({ type }) => type === "OPT");
  const reply: Packet = {
    id: query.id,
    type: "response",
    flags: echoed | RECURSION_AVAILABLE | (answers ? AUTHORITATIVE_ANSWER : 0) | rcode,
    questions: query.questions?.slice(0, 1),
    answers,
    additionals: hasEdns ? [{ type: "OPT", name: ".", udpPayloadSize: EDNS_BYTES } as Answer] : [],
  };
  return dnsPacket.encode(reply);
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
