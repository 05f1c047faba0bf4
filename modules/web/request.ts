// The one HTTP client of the modules.
import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { messageOf, Problem } from "../../apis/problem.ts";
import { TimeLimit, type Host } from "../../engine/module/index.ts";
import { send, type Hop } from "./send.ts";
import type { TlsChoices } from "./tls.ts";
import { basicAuthorization, parseWebUrl, shownUrl } from "./url.ts";

const MOST_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
/** Any other header may hold a token, so it stays with the origin that it was meant for. */
const HARMLESS_HEADERS = /^(accept(-.*)?|user-agent|content-type|range|if-.*)$/;

export interface WebRequest extends TlsChoices {
  /** Credentials in it are sent as `username` and `password` are. */
  url: string;
  /** The default is GET. */
  method?: string;
  headers?: Record<string, string>;
  body?: string | Buffer;
  username?: string;
  password?: string;
  /** The URL of an HTTP proxy. */
  proxy?: string;
  /** The default is true. */
  followRedirects?: boolean;
  /** How long the server may send nothing. The default is until the deadline. */
  idleMs?: number;
}

export interface WebResponse {
  /** Where the answer came from, fit to be shown. */
  url: string;
  status: number;
  /** The names are in lower case. */
  headers: IncomingHttpHeaders;
  /** Throws a Problem if it is cut short. */
  body: AsyncIterable<Buffer>;
}

/**
 * Sends a request, and gives `use` the answer whatever its status. The connection is closed when
 * `use` returns, at the step's deadline, or when the run is cancelled.
 */
export async function request<Result>(
  asked: WebRequest,
  host: Pick<Host, "deadline" | "signal">,
  use: (response: WebResponse) => Result | Promise<Result>,
): Promise<Result> {
  let hop = firstHop(asked);
  const limit = new TimeLimit(host);
  const fail = (error: unknown): never => {
    if (error instanceof Problem) throw error;
    const url = shownUrl(hop.url);
    throw limit.signal.aborted ? interrupted(url, host.signal) : unanswered(url, error);
  };
  try {
    for (let redirects = 0; ; redirects++) {
      const message = await send(hop, limit.signal, asked.idleMs).catch(fail);
      const { statusCode: status = 0, headers } = message;
      const isFollowed = asked.followRedirects !== false && REDIRECTS.includes(status);
      if (!isFollowed || headers.location === undefined) {
        const body = chunksOf(message, fail);
        return await use({ url: shownUrl(hop.url), status, headers, body });
      }
      message.destroy();
      if (redirects === MOST_REDIRECTS) throw badRedirect(hop, `more than ${redirects} times`);
      hop = nextHop(hop, status, headers.location);
    }
  } finally {
    limit.lift();
  }
}

function firstHop(asked: WebRequest): Hop {
  const { method = "GET", body, caFile, clientCert, clientKey, validateCerts } = asked;
  const url = parseWebUrl(asked.url);
  if (!url) {
    throw new Problem({
      code: "InvalidValue",
      message: "the URL is not one of HTTP or HTTPS",
      remedy: "Write it like https://example.com/path.",
    });
  }
  const headers: OutgoingHttpHeaders = { "user-agent": "tend", accept: "*/*" };
  const authorization = basicAuthorization(url, asked);
  if (authorization !== undefined) headers.authorization = authorization;
  for (const [name, value] of Object.entries(asked.headers ?? {})) {
    headers[name.toLowerCase()] = value;
  }
  const proxy = asked.proxy === undefined ? undefined : new URL(asked.proxy);
  return { url, method, headers, body, proxy, caFile, clientCert, clientKey, validateCerts };
}

function nextHop(hop: Hop, status: number, location: string): Hop {
  const url = parseWebUrl(location, hop.url);
  if (!url) throw badRedirect(hop, "to something that is not an HTTP or HTTPS URL");
  if (hop.url.protocol === "https:" && url.protocol === "http:") {
    throw badRedirect(hop, `to ${shownUrl(url)}, which is not encrypted`);
  }

  const next = { ...hop, url };
  const keepHeaders = (isKept: (name: string) => boolean): void => {
    next.headers = Object.fromEntries(Object.entries(next.headers).filter(([it]) => isKept(it)));
  };
  if (status === 303 ? hop.method !== "HEAD" : status < 303 && hop.method === "POST") {
    Object.assign(next, { method: "GET", body: undefined });
    keepHeaders((name) => !name.startsWith("content-"));
  }
  if (url.origin === hop.url.origin) return next;

  if (next.body !== undefined) {
    throw badRedirect(hop, `to ${shownUrl(url)}, another origin, which is not sent the body`);
  }
  keepHeaders((name) => HARMLESS_HEADERS.test(name));
  return { ...next, clientCert: undefined, clientKey: undefined };
}

async function* chunksOf(
  message: IncomingMessage,
  fail: (error: unknown) => never,
): AsyncIterable<Buffer> {
  try {
    yield* message;
  } catch (error) {
    fail(error);
  }
}

function badRedirect({ url }: Hop, how: string): Problem {
  return new Problem({
    code: "StepFailed",
    message: `${shownUrl(url)} redirects ${how}`,
    remedy: "Give the URL that it should end at.",
  });
}

function interrupted(url: string, cancellation: AbortSignal): Problem {
  return new Problem(
    cancellation.aborted
      ? {
          code: "StepFailed",
          message: `the request to ${url} was ended because the run was cancelled`,
          remedy: "Run again.",
        }
      : {
          code: "Timeout",
          message: `the request to ${url} was ended at its time limit`,
          remedy: 'Check that the server answers, or raise "timeout".',
        },
  );
}

function unanswered(url: string, error: unknown): Problem {
  // A name with several addresses fails with an error for each, and no message of its own.
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const reason = messageOf(cause)
    .trim()
    .replace(/^aborted$/, "the answer was cut short");
  return new Problem({
    code: "StepFailed",
    message: `the request to ${url} failed: ${reason}`,
    remedy: /certificate/i.test(reason)
      ? 'Check the server\'s certificate, or name the authority that signed it in "caFile".'
      : "Check the URL, and that this host can reach the server.",
    cause,
  });
}
