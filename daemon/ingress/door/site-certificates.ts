import { createSecureContext, type SecureContext } from "node:tls";
import { messageOf } from "../../../apis/problem.ts";
import type { Log } from "../../log.ts";
import type { Orders } from "../orders.ts";
import { canonicalHost } from "./target.ts";

interface Site {
  cert: string;
  key: string;
  /** Made at the first handshake. Null if that failed. */
  context?: SecureContext | null;
}

/** The Domains' certificates, by the name that a client asks for. */
export class SiteCertificates {
  private readonly log: Log;
  private sites = new Map<string, Site>();

  constructor(log: Log) {
    this.log = log;
  }

  replace(certificates: NonNullable<Orders["certificates"]>): void {
    const sites = Object.entries(certificates).map(([host, { cert, key }]): [string, Site] => {
      const known = this.sites.get(host);
      return [host, known?.cert === cert && known.key === key ? known : { cert, key }];
    });
    this.sites = new Map(sites);
  }

  contextFor(serverName: string): SecureContext | undefined {
    const host = canonicalHost(serverName);
    const site = this.sites.get(host);
    if (site && site.context === undefined) {
      try {
        site.context = createSecureContext({ cert: site.cert, key: site.key });
      } catch (error) {
        site.context = null;
        this.log.warn({ host, reason: messageOf(error) }, "a Domain's certificate cannot be used");
      }
    }
    return site?.context ?? undefined;
  }
}
