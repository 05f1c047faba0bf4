// What there is at each name that tend has authority for.
import { randomInt } from "node:crypto";
import { isIP } from "node:net";
import type { Answer, Question } from "dns-packet";
import { isWithin } from "../../apis/dns-name.ts";
import type { Bias } from "../../apis/kinds/domain.ts";
import type { Apex } from "../services/entries.ts";
import { RCODE } from "./messages.ts";
import { steer, type Outlook } from "./steering.ts";

/** In seconds. A dead Zone must not live on in caches, nor a new name be thought missing. */
const TTL = { addresses: 5, negative: 5, servers: 300 };
const PREFIXES = new Map<string, Bias>([
  ["mem", "memory"],
  ["prox", "proximity"],
]);
/** So that an answer fits into 512 bytes. */
const MOST_ADDRESSES = 8;
const MOST_SERVERS = 8;

export interface Finding {
  rcode: number;
  isAuthoritative?: boolean;
  answers?: Answer[];
  authorities?: Answer[];
  additionals?: Answer[];
  /** Whether it depends on the client's address. */
  isPersonal?: boolean;
}

export function lookUp(outlook: Outlook, question: Question, client: string): Finding {
  const name = question.name.toLowerCase();
  const type = question.type as string;
  const { apexes } = outlook.atlas.names;
  const apex = apexes
    .filter((it) => isWithin(it.name, name))
    .sort((a, b) => b.name.length - a.name.length)[0];
  const isTransfer = type === "AXFR" || type === "IXFR";
  if (!apex || question.class !== "IN" || isTransfer) return { rcode: RCODE.refused };

  const servers = serversOf(outlook, apex);
  const soa = soaOf(apex, servers);
  const found = (answers: Answer[], more: Partial<Finding> = {}): Finding => ({
    rcode: RCODE.ok,
    isAuthoritative: true,
    // The name is given back as it was spelled, which some resolvers check.
    answers: answers.map((answer) => ({ ...answer, name: question.name })),
    authorities: answers.length > 0 ? [] : [soa],
    ...more,
  });

  const below = name.slice(0, -apex.name.length - 1);
  const bias = name === apex.name ? apex.bias : PREFIXES.get(below);
  if (name === apex.name && type === "SOA") return found([soa]);
  if (name === apex.name && type === "NS") {
    const additionals = [...servers].flatMap(([it, address]) =>
      recordsOf(it, [address], TTL.servers),
    );
    const records = [...servers.keys()].map((data): Answer => ({
      name,
      type: "NS",
      ttl: TTL.servers,
      data,
    }));
    return found(records, { additionals });
  }
  if (bias && ["A", "AAAA", "ANY"].includes(type)) {
    const { addresses, isPersonal } = steer(outlook, apex, bias, client);
    if (!addresses) return { rcode: RCODE.failure };
    const records = ofType(type, recordsOf(name, rotated(addresses), TTL.addresses));
    return found(records.slice(0, MOST_ADDRESSES), { isPersonal });
  }

  const server = servers.get(name);
  if (server !== undefined) return found(ofType(type, recordsOf(name, [server], TTL.servers)));
  // A name with others beneath it exists, and resolvers stop at one that is said not to.
  const names = [...servers.keys(), ...apexes.map((it) => it.name)];
  const exists = bias !== undefined || names.some((it) => isWithin(name, it));
  return found([], exists ? {} : { rcode: RCODE.noSuchName });
}

/** The address of each DNS node, by the name that it has beneath an apex. */
function serversOf({ atlas }: Outlook, apex: Apex): Map<string, string> {
  const nodes = [...atlas.nodes].filter(([, it]) => it.isDns && isIP(it.publicAddress) !== 0);
  const labelOf = (node: string): string => node.toLowerCase().replace(/[^a-z\d]/g, "-");
  return new Map(
    nodes
      .slice(0, MOST_SERVERS)
      .map(([node, { publicAddress }]) => [`${labelOf(node)}.ns.${apex.name}`, publicAddress]),
  );
}

/** No other server copies it, so its serial number and timers mean nothing. */
function soaOf({ name }: Apex, servers: Map<string, string>): Answer {
  const [mname = name] = servers.keys();
  const timers = { serial: 1, refresh: 3600, retry: 600, expire: 604_800, minimum: TTL.negative };
  const data = { mname, rname: `hostmaster.${name}`, ...timers };
  return { name, type: "SOA", ttl: TTL.negative, data };
}

function recordsOf(name: string, addresses: string[], ttl: number): Answer[] {
  return addresses.map((data) => ({ name, type: isIP(data) === 6 ? "AAAA" : "A", ttl, data }));
}

function ofType(type: string, records: Answer[]): Answer[] {
  return records.filter((record) => type === "ANY" || record.type === type);
}

function rotated(addresses: string[]): string[] {
  const start = addresses.length > 1 ? randomInt(addresses.length) : 0;
  return [...addresses.slice(start), ...addresses.slice(0, start)];
}
