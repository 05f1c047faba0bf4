// As much of OpenPGP (RFC 9580) as it takes to say whose keys a file holds. No signature is checked.
import { createHash } from "node:crypto";

const TAGS = { secretKey: 5, publicKey: 6, secretSubkey: 7 };
const BLOCK = "PGP PUBLIC KEY BLOCK";
const ARMOUR = new RegExp(`-----BEGIN ${BLOCK}-----([^]*?)-----END ${BLOCK}-----`, "g");

export interface Keyring {
  /** Of its primary keys, in capitals. */
  fingerprints: string[];
  /** Each with its subkeys and signatures, unarmoured, in the same order. */
  keys: Buffer[];
  /** Its keys and nothing else, in the one spelling that both apt and rpm read. */
  armoured: string;
}

interface Packet {
  tag: number;
  body: Buffer;
  whole: Buffer;
}

/** Undefined unless these are whole public keys, armoured or not, with nothing secret. */
export function readKeyring(content: Buffer): Keyring | undefined {
  const isBinary = (content[0] ?? 0) >= 0x80 && !content.includes("-----BEGIN");
  const packets = packetsOf(isBinary ? content : unarmoured(content.toString()));
  if (packets?.[0]?.tag !== TAGS.publicKey) return undefined;
  if (packets.some(({ tag }) => tag === TAGS.secretKey || tag === TAGS.secretSubkey)) {
    return undefined;
  }
  const keys: Buffer[][] = [];
  const fingerprints: string[] = [];
  for (const { tag, body, whole } of packets) {
    if (tag === TAGS.publicKey) {
      const fingerprint = fingerprintOf(body);
      if (fingerprint === undefined) return undefined;
      fingerprints.push(fingerprint);
      keys.push([]);
    }
    keys.at(-1)?.push(whole);
  }
  const whole = keys.map((key) => Buffer.concat(key));
  return { fingerprints, keys: whole, armoured: whole.map(armoured).join("") };
}

function unarmoured(text: string): Buffer {
  const blocks = Array.from(text.matchAll(ARMOUR), ([, inside = ""]) => {
    const lines = inside.split("\n").map((line) => line.trim());
    // Headers hold a colon, and the checksum starts with "=".
    const data = lines.filter((line) => /^[A-Za-z0-9+/]+=*$/.test(line));
    return Buffer.from(data.join(""), "base64");
  });
  return Buffer.concat(blocks);
}

/** Older rpm reads only the first key of a block, and insists on the checksum. */
export function armoured(key: Buffer): string {
  const lines = key.toString("base64").match(/.{1,64}/g) ?? [];
  const checksum = `=${crc24(key).toString("base64")}`;
  return [`-----BEGIN ${BLOCK}-----`, "", ...lines, checksum, `-----END ${BLOCK}-----\n`].join(
    "\n",
  );
}

function crc24(data: Buffer): Buffer {
  let crc = 0xb704ce;
  for (const byte of data) {
    crc ^= byte << 16;
    for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc & 0x800000 ? 0x1864cfb : 0);
  }
  return Buffer.from([crc >> 16, crc >> 8, crc]);
}

function packetsOf(data: Buffer): Packet[] | undefined {
  const packets: Packet[] = [];
  for (let rest = data; rest.length > 0;) {
    const header = headerOf(rest);
    if (!header || header.size + header.length > rest.length) return undefined;
    const whole = rest.subarray(0, header.size + header.length);
    packets.push({ tag: header.tag, body: whole.subarray(header.size), whole });
    rest = rest.subarray(whole.length);
  }
  return packets;
}

/** Undefined too for a length that is partial or left open, which no key has. */
function headerOf(data: Buffer): { tag: number; size: number; length: number } | undefined {
  const padded = Buffer.concat([data], 6);
  const [first = 0, second = 0, third = 0] = padded;
  if (first < 0x80) return undefined;
  if (first < 0xc0) {
    const width = [1, 2, 4][first & 3];
    if (width === undefined) return undefined;
    return { tag: (first >> 2) & 15, size: 1 + width, length: padded.readUIntBE(1, width) };
  }
  const tag = first & 63;
  if (second < 192) return { tag, size: 2, length: second };
  if (second < 224) return { tag, size: 3, length: ((second - 192) << 8) + third + 192 };
  return second === 255 ? { tag, size: 6, length: padded.readUInt32BE(2) } : undefined;
}

/** Of a version 4 key, the only kind that apt and rpm both take. */
function fingerprintOf(body: Buffer): string | undefined {
  if (body[0] !== 4 || body.length > 0xffff) return undefined;
  const prefix = Buffer.from([0x99, body.length >> 8, body.length]);
  return createHash("sha1").update(prefix).update(body).digest("hex").toUpperCase();
}
