import { BinaryReader, BinaryWriter } from "@bufbuild/protobuf/wire";
import { checkName, checkParts, checkPeer, MAX_NAME_BYTES, MAX_PARTS } from "./checks.ts";
import { SEAL_BYTES } from "./cipher.ts";
import { HEALTHS, type Peer, type Rumour } from "./member.ts";
import type { Body, Packet, Pass } from "./message.ts";
import { BUCKETS } from "./roster.ts";
import { ENOUGH_WITNESSES } from "./timing.ts";

/** What fits the least MTU of IPv6, 1280, after the IP and UDP headers. */
export const MAX_DATAGRAM_BYTES = 1232;
export const LAST_INCARNATION = 2 ** 32 - 1;

/** Two names, a serial and two passes. */
const HEADER_BYTES = 2 * (1 + MAX_NAME_BYTES) + 8 + 2 * 16;
const KINDS = ["ping", "ack", "ping-for", "nack", "gossip", "pull", "state"] as const;

/** How many bytes of rumours a message may carry without outgrowing a datagram. */
export function roomForRumours(body: Body, sender: Rumour): number {
  return MAX_DATAGRAM_BYTES - SEAL_BYTES - HEADER_BYTES - bodyBytes(body) - rumourBytes(sender);
}

/** Never less than what is written. */
export function rumourBytes(rumour: Rumour): number {
  let bytes = peerBytes(rumour) + 7 + 4 * rumour.witnesses.length;
  for (const part of Object.keys(rumour.parts)) bytes += 2 + Buffer.byteLength(part);
  return bytes;
}

function peerBytes({ name, address }: Peer): number {
  return 3 + Buffer.byteLength(name) + address.length;
}

function bodyBytes(body: Body): number {
  if (body.kind === "pull") return 1 + 4 * BUCKETS;
  return 9 + (body.kind === "ping-for" ? peerBytes(body.target) : 0);
}

export function encode({ from, to, serial, returnPass, content }: Packet): Uint8Array {
  const writer = new BinaryWriter().string(from).string(to).fixed64(BigInt(serial));
  writePass(writer, returnPass);
  if (content) {
    const { body, sender, rumours } = content.message;
    writePass(writer, content.pass);
    writeBody(writer, body);
    for (const rumour of [sender, ...rumours]) writeRumour(writer, rumour);
  }
  return writer.finish();
}

/** Gives nothing unless the whole of the bytes is a valid packet. */
export function decode(bytes: Uint8Array): Packet | undefined {
  try {
    return readPacket(new BinaryReader(bytes));
  } catch {
    return undefined;
  }
}

function readPacket(reader: BinaryReader): Packet {
  const from = reader.string();
  checkName(from);
  const to = reader.string();
  const header = { from, to, serial: readWide(reader), returnPass: readPass(reader) };
  if (reader.pos === reader.len) return header;

  const pass = readPass(reader);
  const body = readBody(reader);
  const sender = readRumour(reader);
  if (sender.name !== from) throw new RangeError("the sender has two names");
  const rumours: Rumour[] = [];
  while (reader.pos < reader.len) rumours.push(readRumour(reader));
  return { ...header, content: { pass, message: { body, sender, rumours } } };
}

function writePass(writer: BinaryWriter, { ticket, count }: Pass): void {
  writer.fixed64(BigInt(ticket)).fixed64(BigInt(count));
}

function readPass(reader: BinaryReader): Pass {
  return { ticket: readWide(reader), count: readWide(reader) };
}

function readWide(reader: BinaryReader): number {
  const value = Number(reader.fixed64());
  if (!Number.isSafeInteger(value)) throw new RangeError("a number is too large");
  return value;
}

function writeBody(writer: BinaryWriter, body: Body): void {
  writer.uint32(KINDS.indexOf(body.kind));
  if ("sequence" in body) writer.fixed32(body.sequence);
  if ("digest" in body) writer.fixed32(body.digest);
  if ("target" in body) writer.string(body.target.name).string(body.target.address);
  if ("buckets" in body) for (const bucket of body.buckets) writer.fixed32(bucket);
}

function readBody(reader: BinaryReader): Body {
  const kind = readChoice(reader, KINDS);
  switch (kind) {
    case "ping":
    case "ack":
      return { kind, sequence: reader.fixed32(), digest: reader.fixed32() };
    case "ping-for":
      return { kind, sequence: reader.fixed32(), target: readPeer(reader) };
    case "nack":
      return { kind, sequence: reader.fixed32() };
    case "pull":
      return { kind, buckets: Array.from({ length: BUCKETS }, () => reader.fixed32()) };
    case "gossip":
    case "state":
      return { kind };
  }
}

function writeRumour(writer: BinaryWriter, rumour: Rumour): void {
  writer.string(rumour.name).string(rumour.address);
  writer.uint32(HEALTHS.indexOf(rumour.health)).fixed32(rumour.incarnation);
  const parts = Object.entries(rumour.parts);
  writer.uint32(parts.length);
  for (const [part, isWell] of parts) writer.string(part).bool(isWell);
  writer.uint32(rumour.witnesses.length);
  for (const witness of rumour.witnesses) writer.fixed32(witness);
}

function readRumour(reader: BinaryReader): Rumour {
  const peer = readPeer(reader);
  const health = readChoice(reader, HEALTHS);
  const incarnation = reader.fixed32();
  const parts = Object.fromEntries(
    readList(reader, MAX_PARTS, () => [reader.string(), reader.bool()] as const),
  );
  checkParts(parts);
  const witnesses = readList(reader, ENOUGH_WITNESSES, () => reader.fixed32());
  return { ...peer, health, incarnation, parts, witnesses };
}

function readPeer(reader: BinaryReader): Peer {
  const peer = { name: reader.string(), address: reader.string() };
  checkPeer(peer);
  return peer;
}

function readList<T>(reader: BinaryReader, limit: number, readItem: () => T): T[] {
  const length = reader.uint32();
  if (length > limit) throw new RangeError("a list is too long");
  return Array.from({ length }, readItem);
}

function readChoice<T>(reader: BinaryReader, choices: readonly T[]): T {
  const choice = choices[reader.uint32()];
  if (choice === undefined) throw new RangeError("a choice is unknown");
  return choice;
}
