// The hop is HTTP/2 under mutual TLS, with a stream for each request. Heads and trailers travel as
// JSON in one header each, so HTTP/2's own rules never touch a user's method, status or headers.
import { type OutgoingHttpHeaders, sensitiveHeaders } from "node:http2";
import { type Fields, valueIn } from "../fields.ts";
import type { Answer, Failure, Parcel } from "../messages.ts";

/** A later format takes another name, so that nodes of two versions can agree on one. */
export const PROTOCOL = "tend-hop/1";
/** The informational status which says that an instance is getting the request's body. */
export const TAKEN = 102;

export interface Messages {
  "tend-request": Omit<Parcel, "body">;
  /** With the status 101, the stream goes on as a tunnel. */
  "tend-answer": Answer;
  /** Always sent, so an answer without it was broken off. */
  "tend-trailers": Fields;
  /** In place of an answer. `stale` is `unreached`, and asks for a new connection. */
  "tend-failure": Failure | "stale";
}

export function pack<Name extends keyof Messages>(
  name: Name,
  message: Messages[Name],
): OutgoingHttpHeaders {
  // Never indexed, or the size of one client's request could tell of another's.
  return { [name]: JSON.stringify(message), [sensitiveHeaders]: [name] };
}

export function unpack<Name extends keyof Messages>(
  name: Name,
  fields: Fields,
): Messages[Name] | undefined {
  try {
    const text = valueIn(fields, name);
    return text === undefined ? undefined : (JSON.parse(text) as Messages[Name]);
  } catch {
    return undefined;
  }
}
