// What a request asks for, out of the several places where HTTP lets it say so.
import { type Fields, valueIn, valuesIn } from "../fields.ts";

const ABSOLUTE = /^https?:\/\/(?<authority>[^/?#]*)(?<rest>.*)$/is;
const AUTHORITY = /^([\w.-]{1,254}|\[[\da-f:.]{2,45}\])(?::\d{0,5})?$/i;
/** In each spelling that some server resolves: escaped, between backslashes, or with `;`. */
const DOT_SEGMENT = /(?:[/\\]|%2f|%5c)(?:\.|%2e){1,2}(?:$|[/\\;#]|%2f|%5c|%3b)/i;

export interface Target {
  /** As the client wrote it. */
  authority: string;
  /** In lower case, without a port or a last dot. */
  host: string;
  /** With the query. */
  path: string;
  pathAlone: string;
}

/**
 * Host decides, and the instance is shown no other name, so the two cannot disagree on who was
 * meant. A path with dot segments is refused: an instance might resolve it to another Service's.
 */
export function targetOf(written: string, fields: Fields): Target | "badHost" | "badPath" {
  const absolute = written.startsWith("/") ? undefined : ABSOLUTE.exec(written)?.groups;
  const hosts = valuesIn(fields, "host");
  const authority = hosts[0] ?? valueIn(fields, ":authority") ?? absolute?.["authority"] ?? "";
  const name = AUTHORITY.exec(authority)?.[1];
  if (name === undefined || hosts.length > 1) return "badHost";

  const rest = absolute?.["rest"];
  const path = rest === undefined ? written : rest.startsWith("/") ? rest : `/${rest}`;
  const queryAt = path.indexOf("?");
  const pathAlone = queryAt < 0 ? path : path.slice(0, queryAt);
  if (!path.startsWith("/") || DOT_SEGMENT.test(pathAlone)) return "badPath";
  return { authority, host: canonicalHost(name), path, pathAlone };
}

export function canonicalHost(name: string): string {
  return (name.endsWith(".") ? name.slice(0, -1) : name).toLowerCase();
}
