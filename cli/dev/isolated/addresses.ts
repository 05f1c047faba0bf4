// The plan of an isolated cluster's private network.
const PREFIX = "10.99.0";

export const SUBNET = `${PREFIX}.0/24`;
export const SWITCH = `${PREFIX}.1`;
/** slirp4netns takes these two places in its subnet. */
export const [GATEWAY, NAME_SERVER] = [`${PREFIX}.2`, `${PREFIX}.3`];

/** 10.99.0.11 for n1, and so on. */
export function addressOf(node: string): string {
  return `${PREFIX}.${10 + Number(node.slice(1))}`;
}

/** The same at every boot, so that what neighbours remember stays true. */
export function macOf(address: string): string {
  const bytes = address.split(".").map((part) => Number(part).toString(16).padStart(2, "0"));
  return ["02", "00", ...bytes].join(":");
}
