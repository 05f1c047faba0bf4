// The parameters of every module that makes a request.
import { because, flag, mapOf, matching, text } from "../../apis/schema/fields.ts";
import type { Fields } from "../../apis/schema/fields.ts";
import { absolutePath, printable, type Host } from "../../engine/module/index.ts";
import { proxyFor } from "./proxies.ts";
import type { WebRequest } from "./request.ts";
import { parseWebUrl } from "./url.ts";

const headerName = matching(/^[\w!#$%&'*+.^`|~-]+$/, "a header's name", "Write it like X-Token.");
// These two may hold a token, so their messages never quote them.
const headerValue = printable().refine(
  (value) => /^[\t -~\x80-\xff]*$/.test(value),
  because("a header's value must be one line of Latin-1", "Trim it, or encode it."),
);
const webUrl = text().refine(
  (url) => parseWebUrl(url) !== undefined,
  because("it is not an HTTP or HTTPS URL", "Write it like https://example.com/path."),
);
const proxyUrl = text().refine(
  (url) => parseWebUrl(url)?.protocol === "http:",
  because("it is not an HTTP URL", "Write it like http://proxy.example.com:3128."),
);

export const WEB_PARAMETERS = {
  url: webUrl.describe("An HTTP or HTTPS URL."),
  headers: mapOf(headerValue, headerName).optional().describe("Headers to send."),
  username: text().optional().describe("The user, for basic authentication."),
  password: printable().optional().describe("That user's password."),
  proxy: proxyUrl
    .optional()
    .describe(
      "An HTTP proxy to go through. The default is `http_proxy` or `https_proxy` in the step's `env`, never tend's own.",
    ),
  caFile: absolutePath()
    .optional()
    .describe("A PEM file on the host, with the authorities to trust instead of the host's."),
  clientCert: absolutePath()
    .optional()
    .describe("A PEM file on the host, with the certificate to present."),
  clientKey: absolutePath().optional().describe("Its key, if that is in another file."),
  validateCerts: flag().default(true).describe("Whether the server's certificate is checked."),
};

export const ON_REDIRECTS =
  "Up to 10 redirects are followed, but never from HTTPS to HTTP. Another origin is sent no " +
  "password, client certificate, body or header that could hold a token. tend shows a URL " +
  "without its credentials and its query.";

/** The request as plain data. */
export function webRequestOf(spec: Fields<typeof WEB_PARAMETERS>, host?: Host): WebRequest {
  const { url, username, password, caFile, clientCert, clientKey, validateCerts } = spec;
  const proxy = spec.proxy ?? proxyFor(url, host);
  const headers = Object.fromEntries(spec.headers ?? []);
  return { url, headers, username, password, proxy, caFile, clientCert, clientKey, validateCerts };
}
