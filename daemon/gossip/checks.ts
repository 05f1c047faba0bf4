import { Problem } from "../../apis/problem.ts";
import { splitHostPort } from "../../apis/address.ts";
import { KEY_BYTES } from "./cipher.ts";
import type { Member, Peer } from "./member.ts";
import type { Tuning } from "./timing.ts";

// These limits are what lets any two members fit in one packet.
export const MAX_NAME_BYTES = 63;
export const MAX_PARTS = 8;
export const MAX_PART_NAME_BYTES = 16;

export function checkName(name: string): void {
  if (name !== "" && Buffer.byteLength(name) <= MAX_NAME_BYTES) return;
  refuse(
    `${JSON.stringify(name)} cannot be the name of a node`,
    `Use from 1 to ${MAX_NAME_BYTES} characters.`,
  );
}

export function checkPeer({ name, address }: Peer): void {
  checkName(name);
  if (splitHostPort(address)) return;
  refuse(
    `${JSON.stringify(address)} cannot be the gossip address of ${name}`,
    "Write it as host:port, with an IPv6 host in brackets.",
  );
}

export function checkParts(parts: Member["parts"]): void {
  const names = Object.keys(parts);
  const isShort = (name: string): boolean => Buffer.byteLength(name) <= MAX_PART_NAME_BYTES;
  if (names.length <= MAX_PARTS && names.every(isShort)) return;
  refuse(
    `gossip cannot carry the parts ${names.join(", ")}`,
    `Report at most ${MAX_PARTS} parts, with names of up to ${MAX_PART_NAME_BYTES} characters.`,
  );
}

export function checkTuning({ probeIntervalMs, suspicionMultiplier }: Tuning): void {
  if (!(probeIntervalMs >= 10)) {
    refuse(`gossip cannot probe every ${probeIntervalMs} ms`, "Choose 10 ms or more.");
  }
  if (!(suspicionMultiplier >= 1)) {
    refuse(`${suspicionMultiplier} cannot be the suspicion multiplier`, "Choose 1 or more.");
  }
}

export function checkKeys(keys: readonly Buffer[]): asserts keys is [Buffer, ...Buffer[]] {
  if (keys.length > 0 && keys.every((key) => key.length === KEY_BYTES)) return;
  refuse(
    `gossip needs at least one key, each of ${KEY_BYTES} bytes`,
    "Join this node to the cluster again, so that it is given the gossip key.",
  );
}

function refuse(message: string, remedy: string): never {
  throw new Problem({ code: "InvalidValue", message, remedy });
}
