// Reading a query and writing its reply, for every server of names.
import dnsPacket, { type DecodedPacket, type Packet } from "dns-packet";

/** RFC 9715's, which is never fragmented. */
export const EDNS_BYTES = 1232;
const HEADER_BYTES = 12;
const QUESTION_COUNT_AT = 4;
const LONGEST_LABEL = 63;
const TYPE_AND_CLASS_BYTES = 4;
const OPCODE_BITS = 0x7800;

export const RCODE = {
  ok: 0,
  formatError: 1,
  failure: 2,
  noSuchName: 3,
  notImplemented: 4,
  refused: 5,
};

export interface Query extends DecodedPacket {
  /**
   * The first question as it came, which is how a reply must have it. dns-packet would write
   * another for an unknown class, or for a label with a dot or with bytes that are not UTF-8.
   */
  asked: Buffer | undefined;
}

/** Undefined for anything that is not a query. */
export function queryIn(bytes: Buffer): Query | undefined {
  let packet: DecodedPacket;
  try {
    packet = dnsPacket.decode(bytes);
  } catch {
    return undefined;
  }
  if (packet.type !== "query") return undefined;
  const [question] = packet.questions ?? [];
  if (!question) return { ...packet, asked: undefined };
  const name = firstNameIn(bytes);
  if (!name) return { ...packet, asked: undefined };
  question.name = name.text;
  return { ...packet, asked: bytes.subarray(HEADER_BYTES, name.end + TYPE_AND_CLASS_BYTES) };
}

/** Spelled as in a zone file, so that no other name reads the same. Undefined if it has a pointer. */
function firstNameIn(bytes: Buffer): { text: string; end: number } | undefined {
  const escaped = (byte: string): string => `\\${String(byte.charCodeAt(0)).padStart(3, "0")}`;
  const labels: string[] = [];
  for (let at = HEADER_BYTES; ;) {
    const length = bytes.readUInt8(at++);
    if (length === 0) return { text: labels.join(".") || ".", end: at };
    if (length > LONGEST_LABEL) return undefined;
    labels.push(bytes.toString("latin1", at, at + length).replace(/[^\w-]/g, escaped));
    at += length;
  }
}

/** The code with which to turn away a query that is not one plain question. */
export function flawOf({ flags = 0, questions, asked }: Query): number | undefined {
  if ((flags & OPCODE_BITS) !== 0) return RCODE.notImplemented;
  return asked && questions?.length === 1 ? undefined : RCODE.formatError;
}

/** Adds what every reply repeats of its query. */
export function encodeReply({ id, flags = 0, asked }: Query, reply: Packet): Buffer {
  const echoed = flags & (OPCODE_BITS | dnsPacket.RECURSION_DESIRED | dnsPacket.CHECKING_DISABLED);
  const bytes = dnsPacket.encode({
    ...reply,
    id,
    type: "response",
    flags: echoed | (reply.flags ?? 0),
  });
  if (!asked) return bytes;
  // dns-packet writes no pointers, so nothing minds being moved.
  bytes.writeUInt16BE(1, QUESTION_COUNT_AT);
  return Buffer.concat([bytes.subarray(0, HEADER_BYTES), asked, bytes.subarray(HEADER_BYTES)]);
}
