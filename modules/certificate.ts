import type { X509Certificate } from "node:crypto";
import { duration, wholeNumber } from "../apis/schema/fields.ts";
import { formatDuration } from "../apis/schema/units.ts";
import { absolutePath, defineAction, noteUnmadeChanges } from "../engine/module/index.ts";
import { refuseInDoubt } from "../engine/module/index.ts";
import { certificateAt, certificatesIn } from "./queries/certificates.ts";
import { hostName } from "./queries/knock.ts";
import { AS_CHECK, verdictOn } from "./queries/limits.ts";

const DAY_MS = 86_400_000;

export const certificate = defineAction({
  name: "certificate",
  summary: "Checks that a certificate is not about to expire.",
  example: `
    - certificate: /etc/web/fullchain.pem
    - certificate: { host: shop.example.com, minValid: 30d }
    - certificate: { port: 8443, serverName: api.example.com }
  `,
  notes: [
    "Of several certificates in a file, the one that expires first counts. Of a server, its own " +
      "does. Only dates are checked: `http` checks that a server is trusted.",
    AS_CHECK,
  ],
  result: {
    subject: "Whose it is, such as `CN=shop.example.com`. See also `issuer`.",
    not_after: "When it expires, in ISO 8601. See also `not_before`.",
    days_left: "How many whole days that is from now. Negative once it has expired.",
    fingerprint: "Its SHA-256 fingerprint.",
  },
  subject: ["path", "host", "port"],
  shorthand: "path",
  givesWay: true,
  parameters: {
    path: absolutePath().optional().describe("A PEM or DER file on the host."),
    host: hostName().optional().describe("A server that speaks TLS. The default is 127.0.0.1."),
    port: wholeNumber(1, 65_535).optional().describe("Its port. The default is 443."),
    serverName: hostName().optional().describe("The name to ask it for. The default is `host`."),
    minValid: duration().prefault("14d").describe("It fails if the certificate expires sooner."),
  },
  exclusive: ["host", "port", "serverName"].map((other) => ["path", other]),
  needs: [{ anyOf: ["path", "host", "port"] }],
  output: "not_after",
  isQuery: () => true,
  describe: ({ path, host = "this host" }) => `read the certificate of ${path ?? host}`,

  async perform({ path, host: server = "127.0.0.1", port = 443, serverName, minValid }, host) {
    refuseInDoubt(host);
    if (path === undefined) noteUnmadeChanges(host);
    const all =
      path === undefined
        ? [await certificateAt({ host: server, port, serverName }, host)]
        : certificatesIn(path, host);
    const first = all.reduce((a, b) => (endOf(b) < endOf(a) ? b : a));

    const [start, end] = [new Date(first.validFrom), endOf(first)];
    const leftMs = end.getTime() - Date.now();
    const values = {
      subject: nameOf(first.subject),
      issuer: nameOf(first.issuer),
      not_before: start.toISOString(),
      not_after: end.toISOString(),
      days_left: Math.floor(leftMs / DAY_MS),
      fingerprint: first.fingerprint256,
    };
    const it = `the certificate ${path === undefined ? `of port ${port} of ${server}` : `in ${path}`}`;
    return verdictOn(
      values,
      [
        leftMs < 0 && `${it} expired at ${values.not_after}`,
        start.getTime() > Date.now() && `${it} is not valid before ${values.not_before}`,
        leftMs < minValid &&
          `${it} expires at ${values.not_after}, in less than ${formatDuration(minValid)}`,
      ],
      "Renew it.",
    );
  },
});

function endOf({ validTo }: X509Certificate): Date {
  return new Date(validTo);
}

/** A certificate that has only alternative names has no subject. */
function nameOf(name: string | undefined): string {
  return name?.replaceAll("\n", ", ") ?? "";
}
