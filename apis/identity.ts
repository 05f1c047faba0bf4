/** What one side of mutual TLS needs, each in PEM. */
export interface Credentials {
  ca: string;
  cert: string;
  key: string;
}

/**
 * Only control peers have this name in their certificates. Clients check for it instead of the
 * address they dialled, so a tunnel or a NAT needs no new certificate.
 */
export const CONTROL_PEER_NAME = "control.tend.internal";
