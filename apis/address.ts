import { isIPv6 } from "node:net";

export interface Endpoint {
  host: string;
  port: number;
}

const ADDRESS = /^(?:\[(?<ipv6>[\w:.%-]{2,64})\]|(?<name>[\w.-]{1,253})):(?<port>\d{1,5})$/;

/** The reverse of `joinHostPort`. Undefined for text that is not like that. */
export function splitHostPort(address: string): Endpoint | undefined {
  const { ipv6, name, port: digits } = ADDRESS.exec(address)?.groups ?? {};
  const host = ipv6 !== undefined && isIPv6(ipv6) ? ipv6 : name;
  const port = Number(digits);
  return host !== undefined && port >= 1 && port <= 65_535 ? { host, port } : undefined;
}

/** `host:port`, with an IPv6 address in brackets. */
export function joinHostPort(host: string, port: number): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}
