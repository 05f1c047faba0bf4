import type { Holder } from "../identity/holder.ts";

/** What comes with a call, before any of it is checked against the cluster's state. */
export interface Proof {
  address: string;
  /** Of a certificate that the cluster's CA has signed. */
  holder?: Holder & { publicKey: () => string };
  /** Why a certificate that was presented counts for nothing. */
  flaw?: string;
  token?: string;
}

/** Who is calling. */
export interface Caller {
  /** `user`, `node`, `invite` or `stranger`. */
  kind: string;
  name: string;
  /** A Node's uuid, or the id of a User's credential. */
  id: string;
  via: "certificate" | "token" | "oidc" | "nothing";
  address: string;
  expiresAt: number;
  /** Of the dashboard's token, whatever roles its User has. */
  onlyReads?: boolean;
  holder?: Proof["holder"];
  /** Of an OpenID login. */
  login?: { subject: string; issuer: string; issuedAt: number };
}

export function describeProof({ via, id }: Caller): string {
  return via === "oidc" ? via : `${via} ${id}`;
}
