export type Health = "alive" | "suspect" | "dead" | "left";

export interface Peer {
  name: string;
  /** `host:port`, with an IPv6 host in brackets. The host may be a DNS name. */
  address: string;
}

export interface Member extends Peer {
  health: Health;
  /** Whether each of the daemon's own parts is well, such as `{agent: true, store: false}`. */
  parts: Record<string, boolean>;
}

/** What is said of a member. A rumour is never changed, only replaced. */
export interface Rumour extends Readonly<Member> {
  /** Raised only by the member itself, from 1. It is 0 for one that nobody has heard from. */
  readonly incarnation: number;
  /** Of a suspect: the hashed names of those who probed it in vain. */
  readonly witnesses: readonly number[];
}

/** In rising order of precedence. A packet holds the index. */
export const HEALTHS: readonly Health[] = ["alive", "suspect", "dead", "left"];

/** Whether a member is still probed and gossiped to. */
export function isLive({ health }: Rumour): boolean {
  return health === "alive" || health === "suspect";
}

/** A later incarnation wins. Within one, worse news wins. */
export function outranks(rumour: Rumour, other: Rumour): boolean {
  if (rumour.incarnation !== other.incarnation) return rumour.incarnation > other.incarnation;
  return HEALTHS.indexOf(rumour.health) > HEALTHS.indexOf(other.health);
}

/** Whether a member that makes this claim has to answer the rumour with a new incarnation. */
export function contradicts(rumour: Rumour, claim: Rumour): boolean {
  if (outranks(rumour, claim)) return true;
  if (outranks(claim, rumour)) return false;
  // A restarted member counts from 1 again, so one incarnation can have two meanings.
  return rumour.address !== claim.address || !sameParts(rumour.parts, claim.parts);
}

export function sameParts(one: Member["parts"], other: Member["parts"]): boolean {
  const names = Object.keys(one);
  return (
    names.length === Object.keys(other).length && names.every((name) => one[name] === other[name])
  );
}

export function toMember({ name, address, health, parts }: Rumour): Member {
  return { name, address, health, parts: { ...parts } };
}
