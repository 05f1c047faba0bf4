// From a query's bytes to its reply's.
import dnsPacket, { type DecodedPacket, type OptAnswer, type Packet } from "dns-packet";
import { lookUp, type Finding } from "./authority.ts";
import { EDNS_BYTES, flawOf, queryIn, RCODE, type Asker } from "./listener.ts";
import type { Outlook } from "./steering.ts";

const PLAIN_BYTES = 512;
const OPCODE_BITS = 0x7800;
const CLIENT_SUBNET = 8;
/** BADVERS is 16, of which the OPT record holds all but the lowest four bits. */
const BAD_VERSION = 1;
/** By RFC 7871's number for the family. */
const ADDRESS_BITS: Partial<Record<number, number>> = { 1: 32, 2: 128 };

interface Subnet {
  family: number;
  sourcePrefixLength: number;
  ip: string;
  data: Buffer;
}

export function replyTo(outlook: Outlook, bytes: Buffer, asker: Asker): Buffer | undefined {
  const query = queryIn(bytes);
  if (!query) return undefined;
  const [edns, ...others] = query.additionals?.filter((it) => it.type === "OPT") ?? [];
  const subnet = edns?.options.find(({ code }) => code === CLIENT_SUBNET) as Subnet | undefined;
  const isMalformed = others.length > 0 || (subnet !== undefined && !isSound(subnet));
  const flaw = isMalformed ? RCODE.formatError : flawOf(query);
  const [question] = query.questions ?? [];
  const isLater = (edns?.ednsVersion ?? 0) > 0;
  const client = subnet?.sourcePrefixLength ? subnet.ip : asker.address;
  const finding: Finding =
    flaw === undefined && question && !isLater
      ? lookUp(outlook, question, client)
      : { rcode: flaw ?? RCODE.ok };

  const opt = edns ? [optionsOf(edns, isMalformed || isLater ? undefined : subnet, finding)] : [];
  const room = asker.transport === "tcp" ? Infinity : roomIn(edns);
  const { answers, authorities, additionals = [] } = finding;
  const head = headOf(query, finding);
  const attempts: Packet[] = [
    { ...head, answers, authorities, additionals: [...additionals, ...opt] },
    { ...head, flags: head.flags | dnsPacket.TRUNCATED_RESPONSE, additionals: opt },
  ];
  return dnsPacket.encode(attempts.find((it) => dnsPacket.encodingLength(it) <= room) ?? head);
}

function headOf(query: DecodedPacket, finding: Finding): Packet & { flags: number } {
  const { AUTHORITATIVE_ANSWER, RECURSION_DESIRED, CHECKING_DISABLED } = dnsPacket;
  const echoed = (query.flags ?? 0) & (OPCODE_BITS | RECURSION_DESIRED | CHECKING_DISABLED);
  return {
    id: query.id,
    type: "response",
    flags: echoed | (finding.isAuthoritative ? AUTHORITATIVE_ANSWER : 0) | finding.rcode,
    questions: query.questions?.slice(0, 1),
  };
}

function roomIn(edns: OptAnswer | undefined): number {
  return Math.min(Math.max(edns?.udpPayloadSize ?? 0, PLAIN_BYTES), EDNS_BYTES);
}

function isSound({ family, sourcePrefixLength, data }: Subnet): boolean {
  const hasItsBytes = data.length === 4 + Math.ceil(sourcePrefixLength / 8);
  return hasItsBytes && sourcePrefixLength <= (ADDRESS_BITS[family] ?? 0);
}

/** A subnet is given back with the part of it that the answer holds for. */
function optionsOf(asked: OptAnswer, subnet: Subnet | undefined, finding: Finding): OptAnswer {
  const data = subnet && Buffer.from(subnet.data);
  data?.writeUInt8(finding.isPersonal ? (subnet?.sourcePrefixLength ?? 0) : 0, 3);
  return {
    ...asked,
    udpPayloadSize: EDNS_BYTES,
    extendedRcode: asked.ednsVersion > 0 ? BAD_VERSION : 0,
    ednsVersion: 0,
    flags: asked.flags & dnsPacket.DNSSEC_OK,
    options: subnet && data ? [{ ...subnet, code: CLIENT_SUBNET, data }] : [],
  };
}
