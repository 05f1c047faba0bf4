// From a query's bytes to its reply's.
import dnsPacket, { type OptAnswer } from "dns-packet";
import { lookUp, type Finding } from "./authority.ts";
import type { Asker } from "./listener.ts";
import { EDNS_BYTES, encodeReply, flawOf, queryIn, RCODE } from "./messages.ts";
import type { Outlook } from "./steering.ts";

const PLAIN_BYTES = 512;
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
  const flags = (finding.isAuthoritative ? dnsPacket.AUTHORITATIVE_ANSWER : 0) | finding.rcode;
  const whole = encodeReply(query, {
    flags,
    answers,
    authorities,
    additionals: [...additionals, ...opt],
  });
  if (whole.length <= room) return whole;
  return encodeReply(query, { flags: flags | dnsPacket.TRUNCATED_RESPONSE, additionals: opt });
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
    name: ".",
    udpPayloadSize: EDNS_BYTES,
    extendedRcode: asked.ednsVersion > 0 ? BAD_VERSION : 0,
    ednsVersion: 0,
    flags: asked.flags & dnsPacket.DNSSEC_OK,
    options: subnet && data ? [{ ...subnet, code: CLIENT_SUBNET, data }] : [],
  };
}
