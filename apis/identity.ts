import { digestOf } from "./digest.ts";

/** What one side of mutual TLS needs, each in PEM. */
export interface Credentials {
  ca: string;
  cert: string;
  key: string;
}

/** What a caller needs: the cluster's CA, and a certificate, a bearer token or neither. */
export interface ClientCredentials extends Partial<Credentials> {
  ca: string;
  token?: string;
}

/**
 * Only control peers have this name in their certificates. Clients check for it instead of the
 * address they dialled, so a tunnel or a NAT needs no new certificate.
 */
export const CONTROL_PEER_NAME = "control.tend.internal";

/** The same for the same CAs, however their file was saved. */
export function digestOfTrust(ca: string): string {
  return digestOf(ca.replace(/\s/g, "")).slice(0, 16);
}
