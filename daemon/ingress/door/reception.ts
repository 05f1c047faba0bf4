import { endToEnd, type Fields, valueIn } from "../fields.ts";
import type { Limits } from "../limits.ts";
import type { Caller, Request } from "../messages.ts";
import { depart, type Routing } from "../routing/journey.ts";
import { targetOf } from "./target.ts";

/** With underscores too, which CGI and its heirs read as hyphens. */
const OURS_TO_SET = /^(?:host$|expect$|forwarded$|tend[-_]|x[-_]forwarded[-_]|x[-_]real[-_]ip$)/;

/** A request as a client sent it. */
export interface Arrival extends Pick<Request, "kind" | "method" | "hasBody"> {
  target: string;
  fields: Fields;
  client: { ip: string; scheme: "http" | "https" };
}

/** Checks a client's request, finds its Service, and sends it on its way. */
export function receive(arrival: Arrival, caller: Caller, routing: Routing): void {
  const { limits, routes } = routing;
  const { kind, method, hasBody } = arrival;
  if (isOversized(arrival, limits)) return caller.refuse("largeHead");
  if (method === "CONNECT") return caller.refuse("unsupported");
  const target = targetOf(arrival.target, arrival.fields);
  if (typeof target === "string") return caller.refuse(target);
  const match = routes.find(target.host, target.pathAlone, method);
  if (Array.isArray(match)) {
    if (match.length === 0) return caller.refuse("unknown");
    return caller.refuse("method", ["allow", match.join(", ")]);
  }

  const { target: route, parameters } = match;
  const { path, authority } = target;
  const fields = fieldsOfClient(arrival.fields);
  const length = hasBody && kind === "plain" ? Number(valueIn(fields, "content-length")) : 0;
  if (length > route.terms.maxBodyBytes) return caller.refuse("largeBody");
  addForwarding(fields, authority, arrival.client);
  if (parameters !== "") fields.push("tend-params", parameters);
  depart(route, { kind, method, path, authority, fields, hasBody }, caller, routing);
}

/** Those that a client may set. */
export function fieldsOfClient(fields: Fields, isUnwanted?: (name: string) => boolean): Fields {
  return endToEnd(fields, (name) => OURS_TO_SET.test(name) || isUnwanted?.(name) === true);
}

function isOversized({ target, fields }: Arrival, limits: Limits): boolean {
  // In HTTP/2 the target is among the fields.
  let bytes = fields[0]?.startsWith(":") ? 0 : target.length;
  for (const part of fields) bytes += part.length;
  return bytes > limits.headerBytes || fields.length > 2 * limits.headerFields;
}

function addForwarding(fields: Fields, authority: string, { ip, scheme }: Arrival["client"]): void {
  const node = ip.includes(":") ? `"[${ip}]"` : ip;
  fields.push("x-forwarded-for", ip);
  fields.push("x-forwarded-host", authority);
  fields.push("x-forwarded-proto", scheme);
  fields.push("forwarded", `for=${node};host="${authority}";proto=${scheme}`);
}
