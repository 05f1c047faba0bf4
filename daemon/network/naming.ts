// What a Network's parts are called on a host.
import { digestOf } from "../../apis/digest.ts";
import { usualKeyFile } from "../../modules/links/wireguard-keys.ts";
import type { Layout } from "./layout.ts";

export const RUN_FOLDER = "/run/tend-network";
/** A device's name has 15 characters, of which the prefix takes 4. */
const FITS = /^[A-Za-z\d-]{1,11}$/;

export interface Names {
  bridge: string;
  tunnel: string;
  /** nftables tables. */
  rules: string;
  balancer: string;
  keyFile: string;
  resolvConf: string;
}

export function namesOf({ name, tunnel }: Pick<Layout, "name" | "tunnel">): Names {
  const tag = FITS.test(name)
    ? name
    : `${name.replace(/\W/g, "").slice(0, 4)}_${digestOf(name).slice(-6)}`;
  const device = `${tunnel === "vxlan" ? "tvx" : "twg"}-${tag}`;
  return {
    bridge: `tbr-${tag}`,
    tunnel: device,
    rules: `tend-network-${tag}`,
    balancer: `tend-services-${tag}`,
    keyFile: usualKeyFile(device),
    resolvConf: `${RUN_FOLDER}/${name}.resolv.conf`,
  };
}

/** A node with such an address shares its host, as in a dev cluster, or is reached by nobody. */
export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || host.startsWith("127.");
}
